#include "store/database/give_way.hpp"

#include <algorithm>
#include <thread>

#include <rocksdb/table_properties.h>

namespace stela {
namespace {

/// It collects nothing: this is RocksDB's hook for each block of a table file.
class BlockHook final : public rocksdb::TablePropertiesCollector {
 public:
  void BlockAdd(std::uint64_t, std::uint64_t, std::uint64_t) override { give_way_.offer(); }

  rocksdb::Status AddUserKey(const rocksdb::Slice&, const rocksdb::Slice&, rocksdb::EntryType,
                             rocksdb::SequenceNumber, std::uint64_t) override {
    return rocksdb::Status::OK();
  }
  rocksdb::Status Finish(rocksdb::UserCollectedProperties*) override {
    return rocksdb::Status::OK();
  }
  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }
  const char* Name() const override { return "StelaGiveWay"; }

 private:
  GiveWay give_way_;
};

class Factory final : public rocksdb::TablePropertiesCollectorFactory {
 public:
  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context) override {
    return new BlockHook();
  }
  const char* Name() const override { return "StelaGiveWay"; }
};

}  // namespace

void GiveWay::offer() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds usual_turn(30);
  // On a saturated machine the work must still get done, or writes would stall.
  constexpr int most_waiting_per_work = 4;
  const Clock::time_point now = Clock::now();
  if (now < next_offer_) return;
  std::this_thread::yield();
  const Clock::time_point resumed = Clock::now();
  next_offer_ =
      resumed + std::max<Clock::duration>(usual_turn, (resumed - now) / most_waiting_per_work);
}

std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> give_way_between_blocks() {
  return std::make_shared<Factory>();
}

}  // namespace stela
