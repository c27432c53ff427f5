#pragma once

#include <chrono>
#include <memory>

namespace rocksdb {
class TablePropertiesCollectorFactory;
}

namespace stela {

/// Lets long work offer its core to other threads. Linux would let a woken committer wait behind it
/// for a scheduler tick, which is as long as forty syncs.
class GiveWay {
 public:
  /// Call it often: it yields only now and then.
  void offer();

 private:
  std::chrono::steady_clock::time_point next_offer_;
};

/// Makes flushes and compactions give way.
std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> give_way_between_blocks();

}  // namespace stela
