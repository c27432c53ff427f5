#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include <stela/schema/fields.hpp>
#include <stela/schema/schema.hpp>
#include <stela/schema/upcast.hpp>

namespace stela {

/// What `stela_add_events` knows of a table with the attributes `stored_as` and `version`.
template <class Table>
struct EventTraits;

template <class Table>
concept TypedEvent = requires { EventTraits<Table>::type; };

template <TypedEvent Table>
const EventCodec& codec() {
  static const EventCodec instance(EventTraits<Table>::type);
  return instance;
}

namespace detail {

inline Builder& scratch_builder() {
  thread_local Builder builder;
  builder.GetSize() > (1 << 20) ? builder.Reset() : builder.Clear();
  return builder;
}

/// A payload at an address that its table can be read from. FlatBuffers' accessors assume that,
/// and stored payloads lie at any byte, so one that is not there already is moved to the stack.
template <std::size_t Alignment>
class Aligned {
 public:
  explicit Aligned(std::string_view bytes) : data_(bytes.data()) {
    if (reinterpret_cast<std::uintptr_t>(data_) % Alignment == 0 || bytes.empty()) return;
    void* room = small_.data();
    if (bytes.size() > sizeof small_) [[unlikely]] {
      large_ = std::make_unique_for_overwrite<Unit[]>(bytes.size() / Alignment + 1);
      room = large_.get();
    }
    data_ = std::memcpy(room, bytes.data(), bytes.size());
  }
  Aligned(const Aligned&) = delete;
  Aligned& operator=(const Aligned&) = delete;

  const std::uint8_t* data() const { return static_cast<const std::uint8_t*>(data_); }

 private:
  struct alignas(Alignment) Unit {
    std::array<char, Alignment> bytes;
  };

  const void* data_;
  std::unique_ptr<Unit[]> large_;
  std::array<Unit, 4096 / Alignment> small_;
};

// What generated code checks a present enum field with.

template <class Number, std::uint64_t... Values>
bool is_one_of(const flatbuffers::Table& table, flatbuffers::voffset_t field) {
  const auto value = table.GetField<Number>(field, 0);
  // Not a fold, which a long enum would take past the compiler's limit of nesting.
  bool found = false;
  static_cast<void>(
      std::initializer_list<bool>{(found |= value == static_cast<Number>(Values))...});
  return found;
}

template <class Number, std::uint64_t... Flags>
bool has_only_flags(const flatbuffers::Table& table, flatbuffers::voffset_t field) {
  return (static_cast<std::uint64_t>(table.GetField<Number>(field, 0)) & ~(Flags | ... | 0)) == 0;
}

/// Inlined whole, the verifier keeps its state in registers.
template <class Table>
[[gnu::flatten]] bool verify(const std::uint8_t* payload, std::size_t size) {
  return flatbuffers::Verifier(payload, size)
      .VerifyBuffer<Table>(EventTraits<Table>::file_identifier);
}

/// Verifies an event that the table's type describes, and passes it to `visit`.
template <class Table, class Visit>
Result<bool> visit_as(const EventView& event, Visit& visit) {
  using Traits = EventTraits<Table>;
  const Aligned<Traits::alignment> payload(event.data);
  if (!verify<Table>(payload.data(), event.data.size())) return unverified_event(event);
  if (!Traits::has_surely_known_values(*flatbuffers::GetRoot<flatbuffers::Table>(payload.data()))) {
    if (auto known = codec<Table>().check_values(event); !known) return std::move(known).error();
  }
  const Table& table = *flatbuffers::GetRoot<Table>(payload.data());
  if constexpr (std::is_invocable_v<Visit&, const Table&, const EventView&>) {
    return proceed(visit, table, event);
  } else {
    static_assert(std::is_invocable_v<Visit&, const Table&>,
                  "the visitor must take each of the events as a const reference");
    return proceed(visit, table);
  }
}

template <class... Tables>
constexpr bool are_distinct() {
  constexpr std::array<EventType, sizeof...(Tables)> types{EventTraits<Tables>::type...};
  return std::ranges::all_of(types, [&](const EventType& one) {
    return std::ranges::count_if(types, [&](const EventType& other) {
             return one.name == other.name && one.version == other.version;
           }) == 1;
  });
}

}  // namespace detail

/// An event to append: `stela::event<Deposited>({.amount = 100, .note = "rent"})`. Throws
/// `Exception` if a required table or union is left out.
template <TypedEvent Table>
Event event(const Fields<Table>& fields = {}) {
  detail::Builder& builder = detail::scratch_builder();
  builder.Finish(fields.stela_pack(builder), EventTraits<Table>::file_identifier);
  return EventTraits<Table>::type.event(
      {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()});
}

/// An upcaster for JSON payloads whose members are the fields of `Table`.
template <TypedEvent Table>
Result<Event> from_json(const EventView& event) {
  return codec<Table>().from_json(event.data.empty() ? "{}" : event.data);
}

/// The typed events that some code reads.
///
/// A visitor takes `const Table&` for each of them, and may take `const EventView&` next. Both are
/// valid until it returns, which it does with nothing, `false` to stop, or a `Result` of either.
/// It sees only verified bytes: a type or version that is not listed, an enum or union value that
/// this program lacks, or a malformed payload is an `unreadable` error that names the event.
template <TypedEvent... Tables>
struct Events {
  static_assert(detail::are_distinct<Tables...>(), "two events have one stored name and version");

  static constexpr std::array<EventType, sizeof...(Tables)> types{EventTraits<Tables>::type...};

  /// See `register_types`.
  static Result<void> register_in(const Store& store) { return register_types(store, types); }

  /// With these events current, ready for the upcasters that lead to them.
  static Upcasters upcasters() {
    Upcasters upcasters;
    for (const EventType& type : types) upcasters.current(type.name, type.version);
    return upcasters;
  }

  /// Passes one event to the visitor, and returns whether to go on.
  template <class Visit>
  static Result<bool> visit(const EventView& event, Visit&& visitor) {
    return visit_among<Visit, Tables...>(event, visitor);
  }

  /// Visits a stream, and returns its version, which is the one to expect in the next append.
  template <class Visit>
  static Result<Version> read(const Store& store, std::string_view stream, Visit&& visitor) {
    static const Upcasters none;
    return read(store, stream, none, visitor);
  }
  template <class Visit>
  static Result<Version> read(const Store& store, std::string_view stream,
                              const Upcasters& upcasters, Visit&& visitor) {
    return upcasters.read(store, stream, {}, visiting(std::ref(visitor)));
  }

  /// Makes a visitor of stored events from one of typed events, for the reads of `Upcasters`,
  /// which take a selection. It keeps a copy of `visitor`, or the reference in a `std::ref`.
  template <class Visit>
  static auto visiting(Visit visitor) {
    return [visitor](const EventView& event) mutable { return visit(event, visitor); };
  }

 private:
  template <class Visit>
  static Result<bool> visit_among(const EventView& event, Visit& /*visitor*/) {
    return detail::unknown_event(event, types);
  }
  template <class Visit, class First, class... Rest>
  static Result<bool> visit_among(const EventView& event, Visit& visitor) {
    if (EventTraits<First>::type.describes(event)) return detail::visit_as<First>(event, visitor);
    return visit_among<Visit, Rest...>(event, visitor);
  }
};

/// A visitor made of one function for each event.
template <class... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

template <TypedEvent... Tables>
struct detail::EventsOf<Tables...> {
  using Type = Events<Tables...>;
};

template <class Table>
struct detail::TypedUpcaster {
  template <class Function>
  static void add_to(Upcasters& upcasters, Function function) {
    const EventType& type = EventTraits<Table>::type;
    upcasters.add(type.name, type.version, [function](const EventView& event) {
      Upcast upcast;
      const auto visited = Events<Table>::visit(event, [&](const Table& old) {
        if constexpr (std::is_invocable_v<const Function&, const Table&, const EventView&>) {
          upcast = function(old, event);
        } else {
          upcast = function(old);
        }
      });
      return visited ? std::move(upcast) : Upcast(visited.error());
    });
  }
};

}  // namespace stela
