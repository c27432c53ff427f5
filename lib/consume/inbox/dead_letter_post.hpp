#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <stop_token>
#include <string>

#include <stela/relay/relay.hpp>

#include "base/doorbell.hpp"

namespace stela::consume {

/// The attribute that names the inbox which a dead letter has come from.
inline constexpr std::string_view handler_attribute = "stelahandler";

/// Sends the inboxes' dead letters to a transport, and skips each once that has accepted it.
class DeadLetterPost {
 public:
  DeadLetterPost(Store store, std::shared_ptr<Transport> transport)
      : store_(std::move(store)), transport_(std::move(transport)) {}

  Result<void> open();
  /// There is a new dead letter. Thread-safe.
  void wake() { doorbell_.ring(); }
  void run(std::span<const Relay> inboxes, const std::stop_token& stop);

 private:
  struct History {
    /// Those that the transport will never take, which stay parked.
    std::set<Position> refused;
    /// How many messages the handler had accepted at the last look.
    std::uint64_t accepted = 0;
    /// Letters that have left since then without proof that the fault was theirs.
    std::size_t unproven = 0;
  };

  /// Fails if any is left that is worth another try.
  Result<void> forward_all(const Relay& inbox, const std::stop_token& stop);
  Result<Outcome> forward(const Outbox& inbox, const Publication& dead,
                          const std::stop_token& stop);

  Store store_;
  std::shared_ptr<Transport> transport_;
  Doorbell doorbell_;
  /// By inbox.
  std::map<std::string, History> histories_;
};

}  // namespace stela::consume
