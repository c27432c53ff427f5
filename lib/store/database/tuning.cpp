#include "store/database/tuning.hpp"

#include <array>
#include <cstdio>

#include <rocksdb/cache.h>
#include <rocksdb/concurrent_task_limiter.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>

#include "base/log.hpp"
#include "store/database/give_way.hpp"
#include "store/database/memory_plan.hpp"
#include "store/database/releases.hpp"
#include "store/database/stream_memtable.hpp"

namespace stela {
namespace {

/// Passes RocksDB's complaints to the host's logger, in place of a LOG file in the store.
class LogForwarder final : public rocksdb::Logger {
 public:
  explicit LogForwarder(LogLevel failure_level)
      : Logger(rocksdb::WARN_LEVEL), failure_level_(failure_level) {}

  void LogHeader(const char*, va_list) override {}
  void Logv(const char*, va_list) override {}
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (level < rocksdb::WARN_LEVEL || level == rocksdb::HEADER_LEVEL) return;
    std::array<char, 1024> message;
    std::vsnprintf(message.data(), message.size(), format, arguments);
    if (std::string_view(message.data()).ends_with(no_options_file)) return;
    log(level == rocksdb::WARN_LEVEL ? LogLevel::info : failure_level_, message.data());
  }

 private:
  LogLevel failure_level_;
};

class FailurePolicy final : public rocksdb::EventListener {
 public:
  /// A merge that finds no room has changed nothing, and is tried again later.
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* failure) override {
    if (reason == rocksdb::BackgroundErrorReason::kCompaction && failure->IsNoSpace()) {
      *failure = rocksdb::Status::OK();
    }
  }

  /// Resuming after a failed write can leave the column families out of step. Reopening cannot.
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status,
                            bool* resume) override {
    *resume = false;
  }
};

/// These can run for minutes, so the other families get a thread of their own.
constexpr int stream_compactions = 2;

rocksdb::DBOptions database_options(MemoryPlan plan) {
  rocksdb::DBOptions options;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.listeners.push_back(std::make_shared<FailurePolicy>());
  options.max_bgerror_resume_count = 0;
  // WalChain has already found the log's end, so any other flaw is an error.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  // One flush retires a whole log file, and a secondary finds all families at the same commit.
  options.atomic_flush = true;
  options.max_total_wal_size = plan.budget;
  options.allow_concurrent_memtable_write = false;
  // Of two, the later one would wait for ever in RocksDB 7 if the earlier one failed.
  options.max_background_flushes = 1;
  options.max_background_compactions = stream_compactions + 1;
  options.max_open_files = 512;
  options.max_file_opening_threads = 1;
  options.max_manifest_file_size = manifest_roll_bytes;
  options.skip_stats_update_on_db_open = true;
  options.db_host_id = "";  // or each table file would name the machine
  options.allow_fallocate = false;
  releases::set_passing_options(options);
  // Steady write-back keeps a table file's final sync from holding up the log's.
  options.bytes_per_sync = 256 << 10;
  // The kernel may keep its core for a whole write, while a commit waits.
  options.writable_file_max_buffer_size = 64 << 10;
  return options;
}

enum class Filter { none, whole_key, stream };

rocksdb::ColumnFamilyOptions family_options(const std::shared_ptr<rocksdb::Cache>& cache,
                                            std::size_t buffer_bytes, std::size_t block_bytes,
                                            Filter filter) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = cache;
  table.block_size = block_bytes;
  // Repair reads table files itself, and knows only this version, checksum and index, and LZ4.
  table.format_version = 5;
  table.checksum = rocksdb::kxxHash64;  // Debian builds the newer XXH3 without vectors
  // Partitioned and cached, so that they stay within the budget however large the store grows.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  if (filter != Filter::none) {
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    table.partition_filters = true;
    // With whole keys in the index, RocksDB 7 can take the wrong filter for a backward seek.
    table.index_shortening =
        rocksdb::BlockBasedTableOptions::IndexShorteningMode::kShortenSeparators;
    table.whole_key_filtering = filter == Filter::whole_key;
  }

  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kLZ4Compression;
  options.write_buffer_size = buffer_bytes;
  options.max_write_buffer_number = MemoryPlan::write_buffers;
  options.level_compaction_dynamic_level_bytes = true;
  options.table_properties_collector_factories.push_back(give_way_between_blocks());
  options.ttl = 0;
  options.periodic_compaction_seconds = 0;
  return options;
}

}  // namespace

Tuning tune(std::size_t memory_budget) {
  const MemoryPlan plan{memory_budget};
  const auto cache = rocksdb::NewLRUCache(plan.block_cache_bytes(), /*num_shard_bits=*/4);
  const std::size_t buffer = plan.event_buffer_bytes();
  const std::size_t small_buffer = plan.small_buffer_bytes();

  const auto pool = std::make_shared<ChunkPool>(buffer);

  auto streams = family_options(cache, buffer, 16 << 10, Filter::stream);
  streams.prefix_extractor = stream_prefix_extractor();
  const auto stream_memtables = std::make_shared<StreamMemtables>(pool, buffer / 256);
  streams.memtable_factory = stream_memtables;
  // Each flush touches streams all over the key range, which levels would rewrite far more often.
  // These settings are for appends that never pause; otherwise `Tidier` merges sooner.
  streams.compaction_style = rocksdb::kCompactionStyleUniversal;
  streams.num_levels = 1;
  streams.compaction_thread_limiter.reset(
      rocksdb::NewConcurrentTaskLimiter("streams", stream_compactions));
  streams.level_compaction_dynamic_level_bytes = false;
  streams.level0_file_num_compaction_trigger = 16;
  streams.level0_slowdown_writes_trigger = 48;
  streams.level0_stop_writes_trigger = 64;
  auto& merging = streams.compaction_options_universal;
  merging.size_ratio = 20;
  merging.min_merge_width = 8;
  merging.max_size_amplification_percent = 10'000;  // nothing is overwritten
  merging.compression_size_percent = 100;           // all but flushes, whose files are short-lived

  auto outbox = family_options(cache, buffer, 64 << 10, Filter::none);
  outbox.memtable_factory = std::make_shared<StreamMemtables>(pool, 1);

  auto ids = family_options(cache, small_buffer, 4 << 10, Filter::whole_key);
  ids.memtable_prefix_bloom_size_ratio = 0.04;
  ids.memtable_whole_key_filtering = true;

  return {.options = database_options(plan),
          .stream_memtables = stream_memtables,
          .families = {
              {rocksdb::kDefaultColumnFamilyName,
               family_options(cache, small_buffer, 4 << 10, Filter::whole_key)},
              {"streams", streams},
              {"outbox", outbox},
              {"ids", ids},
              {"index", family_options(cache, small_buffer, 4 << 10, Filter::none)},
          }};
}

bool is_needless_options_file(std::string_view path) {
  return releases::can_omit_options_file &&
         path.substr(path.rfind('/') + 1).starts_with("OPTIONS-");
}

std::shared_ptr<rocksdb::Logger> forwarding_logger(LogLevel failure_level) {
  return std::make_shared<LogForwarder>(failure_level);
}

OptionChanges thorough_compression(const std::string& family) {
  // A dictionary makes up for small blocks, and slows the reading of large ones.
  const std::string dictionary_bytes = family == "streams" ? "32768" : "0";
  return {{"bottommost_compression", "kLZ4HCCompression"},
          {"bottommost_compression_opts",
           "{enabled=true;level=6;max_dict_buffer_bytes=4194304;max_dict_bytes=" +
               dictionary_bytes + "}"}};
}

OptionChanges usual_compression() {
  return {{"bottommost_compression", "kDisableCompressionOption"},
          {"bottommost_compression_opts", "{enabled=false}"}};
}

}  // namespace stela
