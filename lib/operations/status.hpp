#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <stela/projection.hpp>
#include <stela/relay.hpp>
#include <stela/store.hpp>

namespace stela {

/// The process that has the store open for writing, which may be this one.
struct Service {
  enum class Contact {
    none,  ///< There is no such process.
    answers,
    silent,       ///< It took too long to answer.
    unreachable,  ///< It has no socket, or none that this user may use.
  };

  Contact contact = Contact::none;
  /// Such as "shop (process 17 on web-1)".
  std::string process{};
  /// Why it takes no more writes, if a failed one has stopped it.
  std::string write_error{};
  /// Why appends are refused, if the disk is nearly full.
  std::string disk_error{};
  /// How long its oldest unfinished commit has waited.
  std::chrono::milliseconds commit_wait{0};
  /// A sentence for each of its consumers and followers that cannot reach its broker.
  std::vector<std::string> source_errors{};
  /// The names of its running relays, subscriptions and inboxes, in byte order.
  std::vector<std::string> running{};
};

struct StoreStatus {
  std::string folder{};
  Time time{};
  Service service{};
  StoreInfo store{};
  /// How many events retention has removed.
  std::uint64_t removed = 0;
  bool has_unfinished_erasure = false;
  std::vector<RelayStatus> relays{};
  std::vector<ProjectionStatus> projections{};
};

/// For a read-only store it asks the writer, and waits for that only briefly.
Service service_of(const Store& store);

Result<StoreStatus> status_of(const Store& store);

/// The outbox of the relay `name`. If there is none, the error names those that there are.
Result<Outbox> find_outbox(const Store& store, const std::string& name);

}  // namespace stela
