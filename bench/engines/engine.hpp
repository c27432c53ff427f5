#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <stela/store/commit.hpp>

#include "data/appends.hpp"
#include "data/digest.hpp"
#include "harness/folder.hpp"

namespace stela::bench {

/// Hears how an asynchronous append ended.
class Completion {
 public:
  virtual ~Completion() = default;

  /// `failure` is null if the append was stored.
  virtual void finish(std::exception_ptr failure) = 0;
};

/// Something to append to. Failures are thrown.
class EventLog {
 public:
  virtual ~EventLog() = default;

  /// Thread-safe.
  virtual void append(const Append& append) = 0;
  /// For one thread, whose appends finish in order. Both arguments are borrowed until then.
  virtual void append_async(const Append& append, Completion& completion) = 0;

  /// Returns how many events there are.
  virtual std::uint64_t reopen_and_verify() = 0;
};

/// Reads one stream.
using Loader = std::function<void(const std::string& stream, Digest& digest)>;

/// A log that can also be read and published.
class EventStore : public EventLog {
 public:
  /// Sets up the indexes that such events need, unless the engine always has them.
  virtual void index(const EventShape& /*events*/) {}

  virtual void load(const std::string& stream, Digest& digest) = 0;
  virtual void load_last(const std::string& stream, Digest& digest) = 0;
  /// For one other thread, which may use it during appends. It must not outlive a reopening.
  virtual Loader new_loader() = 0;
  virtual void scan(Digest& digest) = 0;

  /// Makes every event unpublished again.
  virtual void reset_relay() = 0;
  /// Starts publishing to transports that only count.
  virtual void start_relays(std::size_t count) = 0;
  void start_relay() { start_relays(1); }
  /// Publishes what is left, records that, and returns the sum of the transports' counts.
  virtual std::uint64_t finish_relay() = 0;

  virtual void compact() = 0;
};

// Each opens what is in `folder`, or creates it.
std::unique_ptr<EventStore> open_stela(const Path& folder, Durability durability);
std::unique_ptr<EventStore> open_sqlite(const Path& folder, Durability durability);
std::unique_ptr<EventStore> open_sqlite_tuned(const Path& folder, Durability durability);

/// The most that the disk allows: a group commit that only writes and syncs. It starts empty.
std::unique_ptr<EventLog> open_limit(const Path& folder);

/// What the asynchronous workloads keep in flight.
inline constexpr std::size_t commits_in_flight = 256;

struct StoreEngine {
  std::string_view name;
  std::unique_ptr<EventStore> (*open)(const Path& folder, Durability durability);
  /// While a fixture is filled. The size of groups shapes Stela's files, but not SQLite's table,
  /// which can therefore be filled faster.
  std::size_t fixture_commits_in_flight = commits_in_flight;
  bool is_shaped_by_groups = false;
  /// The engine whose fixtures it reads, if not its own.
  const StoreEngine* filled_by = nullptr;
};

inline constexpr StoreEngine stela_engine{
    .name = "stela", .open = open_stela, .is_shaped_by_groups = true};
inline constexpr StoreEngine sqlite_engine{
    .name = "sqlite", .open = open_sqlite, .fixture_commits_in_flight = 1 << 17};
inline constexpr StoreEngine sqlite_tuned_engine{
    .name = "sqlite_tuned", .open = open_sqlite_tuned, .filled_by = &sqlite_engine};

/// Those that the targets name.
inline constexpr std::array store_engines{stela_engine, sqlite_engine};
inline constexpr std::array all_store_engines{stela_engine, sqlite_engine, sqlite_tuned_engine};

}  // namespace stela::bench
