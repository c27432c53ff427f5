#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>
#include <stela/base/types.hpp>

namespace stela {

enum class Direction { forward, backward };

/// Matches the events that have any of `types` and all of `tags`. An empty list asks nothing.
struct QueryItem {
  std::vector<std::string> types{};
  std::vector<std::string> tags{};
};

/// Matches the events that match any of its items. With no items, it matches all.
struct Query {
  std::vector<QueryItem> items{};

  Query() = default;
  Query(std::initializer_list<QueryItem> any_of) : items(any_of) {}

  bool matches(const EventView& event) const;
};

/// Which events to read. `Place` is `Version` within a stream, `Position` in the whole store.
template <class Place>
struct Selection {
  /// Where to start and where to end, both inclusive. Reading backward, `from` is the higher one.
  std::optional<Place> from{};
  std::optional<Place> to{};
  Direction direction = Direction::forward;
  /// At most this many matching events.
  std::uint64_t limit = UINT64_MAX;
  /// On the event's time: `since` is inclusive, `until` exclusive.
  std::optional<Time> since{};
  std::optional<Time> until{};
  /// Any of these types, and all of these tags.
  std::vector<std::string> types{};
  std::vector<std::string> tags{};
  Query query{};
  /// Unset: the handle's or the scope's tenant. If there is none, the default tenant's stream, or
  /// every tenant's events in a read of the whole store.
  std::optional<std::string> tenant{};
  /// Without this, a read fails with `removed` if retention has taken a version that it asks for,
  /// or if `from` or `to` names a position before the store's first event.
  bool skip_removed = false;
};

using ReadStream = Selection<Version>;
using ReadAll = Selection<Position>;

using EventVisitor = Visitor<const EventView&>;

/// A stream in a listing. The names are borrowed.
struct StreamView {
  std::string_view tenant{};
  std::string_view name{};
  Version version{};
  /// Of its last event.
  Position position{};
  Time commit_time{};
  /// Retention has removed its events up to here.
  Version removed{};
};

struct ListStreams {
  /// Only names that start with this.
  std::string prefix{};
  /// Unset: the handle's or the scope's tenant, or else every tenant.
  std::optional<std::string> tenant{};
};

/// What identifies an event besides its id.
struct IdScope {
  /// Empty: the handle's or the scope's.
  std::string_view tenant{};
  /// Empty: this store.
  std::string_view source{};
};

/// A table of rows: bytes by key. Each tenant has its own. The names are borrowed.
struct TableName {
  /// Of the handle's or the scope's tenant.
  template <std::convertible_to<std::string_view> Text>
  constexpr TableName(const Text& table) : name(table) {}
  constexpr TableName(std::string_view table, std::string_view of_tenant)
      : name(table), tenant(of_tenant) {}

  std::string_view name;
  std::optional<std::string_view> tenant{};
};

/// The rows of a table whose keys start with `prefix` and are not below `from`.
struct KeyRange {
  std::string_view prefix{};
  std::string_view from{};
};

/// Receives a borrowed key and value.
using RowVisitor = Visitor<std::string_view, std::string_view>;

}  // namespace stela
