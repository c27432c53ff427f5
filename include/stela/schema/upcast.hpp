#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

namespace stela {

/// An event, a list of any length, or an error: what upcasters and decisions return.
struct EventsOrError {
  EventsOrError() = default;
  EventsOrError(Event event) { events->push_back(std::move(event)); }
  EventsOrError(std::initializer_list<Event> list) : events(std::vector<Event>(list)) {}
  EventsOrError(std::vector<Event> list) : events(std::move(list)) {}
  EventsOrError(Error error) : events(std::move(error)) {}
  EventsOrError(Result<Event> event)
      : EventsOrError(event ? EventsOrError(*std::move(event)) : EventsOrError(event.error())) {}

  Result<std::vector<Event>> events = std::vector<Event>();
};

using Upcast = EventsOrError;

/// Gives the events to read in place of an old one. It must depend only on the event, and may be
/// called from any thread.
///
/// They keep the old one's stream, version, position and context, and its time, source, subject,
/// tags and attributes unless they have their own. A single event keeps its id too; several get it
/// with "#1", "#2" and so on.
using Upcaster = std::function<Upcast(const EventView&)>;

namespace detail {

/// Calls a visitor that returns nothing, `false` to stop, or a `Result` of either.
template <class Visit, class... Args>
Result<bool> proceed(Visit& visit, const Args&... args) {
  using Returned = std::invoke_result_t<Visit&, const Args&...>;
  if constexpr (std::is_void_v<Returned>) {
    visit(args...);
    return true;
  } else if constexpr (std::is_same_v<Returned, Result<void>>) {
    Result<void> done = visit(args...);
    if (!done) return std::move(done).error();
    return true;
  } else {
    return visit(args...);
  }
}

// Defined in <stela/typed.hpp>, so that only code with typed events needs FlatBuffers.
template <class Table>
struct TypedUpcaster;
template <class... Tables>
struct EventsOf {};

}  // namespace detail

/// Reads stored events as the versions that a program knows, without changing what is stored.
///
/// An event of a type that is not mentioned here passes as it is. Any other is given to upcaster
/// after upcaster until all that comes of it is current; a version with no way there fails with
/// `unreadable`. Once it is set up, any number of threads may read through it.
class Upcasters {
 public:
  // These throw `Exception` if the version is current or has an upcaster already.

  /// A version that is read as it is. `Events<...>::upcasters()` starts with its own.
  Upcasters& current(std::string_view type, std::uint32_t version);
  /// The upcaster of one version of a type, with any payload. Unversioned events are version 0.
  Upcasters& add(std::string_view type, std::uint32_t version, Upcaster upcaster);
  /// The upcaster of a typed event. It takes `const Old&`, and may take `const EventView&` next.
  template <class Old, class Function>
  Upcasters& add(Function function) {
    detail::TypedUpcaster<Old>::add_to(*this, std::move(function));
    return *this;
  }

  bool empty() const { return types_.empty(); }

  /// Whether the event is read as it is.
  bool is_current(const EventView& event) const {
    const std::uint64_t passing = passing_[slot_of(event.type)];
    return passing == event.schema_version || passing == any_version || is_listed_current(event);
  }

  /// The current events that a stored one stands for.
  Result<std::vector<RecordedEvent>> upcast(const EventView& event) const;

  /// The stored types from which any of `types` can come. No types, meaning all, stay none.
  std::vector<std::string> stored_types(std::vector<std::string> types) const;
  Query stored_query(Query query) const;

  /// Like the store's, with each event upcast, and the same result: versions and positions count
  /// stored events, as does a selection's limit. Its types are those after upcasting. The visitor
  /// may also return a `Result`, whose error ends the read.
  template <class Visit>
  Result<Version> read(const Store& store, std::string_view stream, const ReadStream& selection,
                       Visit&& visit) const {
    return run(selection, visit, [&](const ReadStream& stored, EventVisitor each) {
      return store.read(stream, stored, each);
    });
  }
  template <class Visit>
  Result<Position> read_all(const Store& store, const ReadAll& selection, Visit&& visit) const {
    return run(selection, visit, [&](const ReadAll& stored, EventVisitor each) {
      return store.read_all(stored, each);
    });
  }

 private:
  /// A current version has no upcaster.
  using Versions = std::map<std::uint32_t, Upcaster>;

  static constexpr std::uint64_t any_version = UINT64_MAX;
  static constexpr std::uint64_t no_version = UINT64_MAX - 1;
  static constexpr std::size_t slots = 256;

  static std::size_t slot_of(std::string_view type) {
    if (type.empty()) return 0;
    const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(type[index]); };
    const std::size_t size = type.size();
    return (size * 67 + byte(0) + byte(size / 2) * 9U + byte(size - 1) * 33U) % slots;
  }

  template <class Place, class Visit, class Read>
  Result<Place> run(const Selection<Place>& selection, Visit& visit, Read read) const {
    if (selection.types.empty() && selection.query.items.empty())
      return pipe(selection, visit, read);
    Selection<Place> stored = selection;
    stored.types = stored_types(selection.types);
    stored.query = stored_query(selection.query);
    const auto if_selected = [&](const EventView& event) -> Result<bool> {
      if (!selection.types.empty() && std::ranges::count(selection.types, event.type) == 0)
        return true;
      if (!selection.query.matches(event)) return true;
      return detail::proceed(visit, event);
    };
    return pipe(stored, if_selected, read);
  }

  template <class Place, class Visit, class Read>
  Result<Place> pipe(const Selection<Place>& stored, Visit& visit, Read read) const {
    std::optional<Error> failure;
    const auto take = [&](const EventView& event) {
      Result<bool> more = detail::proceed(visit, event);
      if (more) [[likely]] {
        return *more;
      }
      failure = std::move(more).error();
      return false;
    };
    Result<Place> last = read(stored, [&](const EventView& event) {
      if (is_current(event)) [[likely]] {
        return take(event);
      }
      return visit_upcast(event, stored.direction, take, failure);
    });
    if (failure) return std::move(*failure);
    return last;
  }

  bool visit_upcast(const EventView& event, Direction direction, EventVisitor visit,
                    std::optional<Error>& failure) const;
  Upcasters& set(std::string_view type, std::uint32_t version, Upcaster&& upcaster);
  bool is_listed_current(const EventView& event) const;
  Result<void> upcast(const EventView& event, std::size_t depth, std::size_t& steps,
                      std::vector<RecordedEvent>& out) const;

  std::map<std::string, Versions, std::less<>> types_;
  /// By a hash of the type: the version that is current for every type with that hash. It lets
  /// most events pass without a comparison of names.
  std::array<std::uint64_t, slots> passing_ = [] {
    std::array<std::uint64_t, slots> all{};
    all.fill(any_version);
    return all;
  }();
};

}  // namespace stela
