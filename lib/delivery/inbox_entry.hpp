#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>

#include "base/bytes.hpp"
#include "store/format/keys.hpp"

namespace stela::delivery {

/// Tenant, source and id.
inline std::string identity_of(const EventView& event) {
  std::string identity;
  put_id_key(identity, event.context.tenant, event.source, {});
  event.id.append_to(identity);
  return identity;
}

/// An inbox's record of an event that it has settled.
struct InboxEntry {
  Time settled_at;
  /// The event's own, and its position if the sender is a store.
  Time time;
  Position position;
  /// It was given up on, and not handled.
  bool skipped = false;

  std::string encode() const {
    std::string row;
    put_fixed(row, settled_at);
    put_fixed(row, time);
    put_varint(row, position.value);
    put_varint(row, skipped ? 1 : 0);
    return row;
  }

  static std::optional<InboxEntry> decode(std::string_view row) {
    ByteReader in(row);
    const InboxEntry entry{in.fixed<Time>(), in.fixed<Time>(), in.varint(), in.varint() != 0};
    return in.failed() ? std::nullopt : std::optional(entry);
  }
};

}  // namespace stela::delivery
