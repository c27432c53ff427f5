#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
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

/// A log that can also be read and published.
class EventStore : public EventLog {
 public:
  virtual void load(const std::string& stream, Digest& digest) = 0;
  virtual void scan(Digest& digest) = 0;

  /// Makes every event unpublished again.
  virtual void reset_relay() = 0;
  /// Starts publishing to a transport that only counts.
  virtual void start_relay() = 0;
  /// Publishes what is left, records that, and returns the transport's count.
  virtual std::uint64_t finish_relay() = 0;

  virtual void compact() = 0;
};

// Each opens what is in `folder`, or creates it.
std::unique_ptr<EventStore> open_stela(const Path& folder, Durability durability);
std::unique_ptr<EventStore> open_sqlite(const Path& folder, Durability durability);

/// The most that the disk allows: a group commit that only writes and syncs. It starts empty.
std::unique_ptr<EventLog> open_limit(const Path& folder);

/// What the asynchronous workloads keep in flight.
inline constexpr std::size_t commits_in_flight = 256;

struct StoreEngine {
  std::string_view name;
  std::unique_ptr<EventStore> (*open)(const Path& folder, Durability durability);
  /// While a fixture is filled. The size of groups shapes Stela's files, but not SQLite's table,
  /// which can therefore be filled faster.
  std::size_t fixture_commits_in_flight;
};

inline constexpr StoreEngine stela_engine{"stela", open_stela, commits_in_flight};
inline constexpr StoreEngine sqlite_engine{"sqlite", open_sqlite, 1 << 17};
inline constexpr std::array store_engines{stela_engine, sqlite_engine};

}  // namespace stela::bench
