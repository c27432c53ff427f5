#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <stela/consume/projection.hpp>
#include <stela/relay/relay.hpp>
#include <stela/store/store.hpp>

namespace stela {

/// The process that has the store open for writing, which may be this one.
struct Service {
  enum class Contact {
    none,  ///< There is no such process.
    answers,
    silent,       ///< It took too long to answer, or could not take the question.
    unreachable,  ///< It has no socket, or none that this user may use.
  };

  /// A relay, subscription or inbox that is in a call of its transport or of the user's code.
  struct Send {
    std::string name;
    std::chrono::milliseconds wait;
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
  std::vector<Send> sends{};
  /// A sentence for each of its followers that has stopped for good.
  std::vector<std::string> follower_errors{};

  /// Whether it is known which relays run.
  bool is_known() const { return contact == Contact::none || contact == Contact::answers; }
  /// An outage is only as of the last attempt, so it says nothing of a relay that makes none.
  bool may_be_sending(const RelayStatus& relay) const {
    return !relay.paused && (relay.running || !is_known());
  }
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
  /// Why it has only what the service knows without reading the store.
  std::optional<Error> unread{};
};

/// Whether this process is the store's service.
bool is_live(const Store& store);

/// `known`, with the latest of all that a live store has in memory. It never waits for I/O.
Service with_own_news(const Store& store, const Service& known);

/// For a read-only store it asks the writer, and waits for that only briefly.
Service service_of(const Store& store);

Result<StoreStatus> status_of(const Store& store);

/// The outbox of the relay `name`. If there is none, the error names those that there are.
Result<Outbox> find_outbox(const Store& store, const std::string& name);

}  // namespace stela
