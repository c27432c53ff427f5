#pragma once

#include <memory>

namespace rocksdb {
class TablePropertiesCollectorFactory;
}

namespace stela {

/// Makes flushes and compactions offer their core to other threads as they write. Linux would let
/// a woken committer wait behind them for a scheduler tick, which is as long as forty syncs.
std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> give_way_between_blocks();

}  // namespace stela
