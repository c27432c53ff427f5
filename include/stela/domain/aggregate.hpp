#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include <stela/domain/plain.hpp>
#include <stela/schema/schema.hpp>
#include <stela/schema/upcast.hpp>

namespace stela {

/// What `decide` returns: an event, a list of them, `{}` for none, or `refuse(...)`.
template <class Events>
struct Decision : EventsOrError {
  using EventsOrError::EventsOrError;
};

/// The error of a command that breaks its aggregate's rules.
inline Error refuse(std::string reason) { return {ErrorCode::refused, std::move(reason)}; }

namespace detail {

class Instance;

template <class State, class Table>
concept AppliesWithView = requires(State& state, const Table& table, const EventView& event) {
  state.apply(table, event);
};

template <class State, class Table>
concept HasApplyFor = bool(std::is_void_v<Table> || AppliesWithView<State, Table> ||
                           requires(State& state, const Table& table) { state.apply(table); });

/// The first event that `State` has no `apply` for, so that the compiler's error names it.
template <class State, class... Tables>
struct FirstUnapplied : std::type_identity<void> {};
template <class State, class First, class... Rest>
struct FirstUnapplied<State, First, Rest...>
    : std::conditional_t<HasApplyFor<State, First>, FirstUnapplied<State, Rest...>,
                         std::type_identity<First>> {};

template <class State, class Events>
struct Fold {};
template <class State, template <class...> class Events, class... Tables>
struct Fold<State, Events<Tables...>> {
  using Unapplied = typename FirstUnapplied<State, Tables...>::type;
  static constexpr bool reads_views = (AppliesWithView<State, Tables> || ...);
};

}  // namespace detail

/// A struct whose state is what its events add up to:
///
///     struct Account {
///       static constexpr auto category = "account";          // its streams are account-ID
///       using Events = stela::Events<Opened, Deposited>;
///       void apply(const Opened& event);                     // may take `const EventView&` next
///       void apply(const Deposited& event);
///       stela::Decision<Events> decide(const Deposit& command) const;
///     };
///
/// Both functions must depend only on the state and their arguments. A copy must share nothing
/// with its original.
template <class State>
concept Aggregate =
    std::convertible_to<decltype(State::category), std::string_view> && std::semiregular<State> &&
    detail::HasApplyFor<State, typename detail::Fold<State, typename State::Events>::Unapplied>;

/// The base of an aggregate in the classic style, whose methods raise events.
class AggregateRoot {
 public:
  AggregateRoot() = default;
  // A copy belongs to no stream.
  AggregateRoot(const AggregateRoot& /*other*/) noexcept {}
  AggregateRoot& operator=(  // NOLINT(bugprone-unhandled-self-assignment)
      const AggregateRoot& /*other*/) noexcept {
    return *this;
  }
  friend bool operator==(const AggregateRoot&, const AggregateRoot&) { return true; }

 protected:
  /// Applies `event`, and keeps it for the next save. Throws `Exception` unless this object is the
  /// one inside a `Loaded`.
  void raise(Event event);

 private:
  friend class detail::Instance;
  detail::Instance* instance_ = nullptr;
};

namespace detail {

/// An aggregate's state, whatever its type.
class AnyState {
 public:
  virtual ~AnyState() = default;

  virtual std::unique_ptr<AnyState> clone() const = 0;
  virtual void assign(const AnyState& other) = 0;
  virtual Result<bool> apply(const EventView& event) = 0;
  /// Null unless it is in the classic style.
  virtual AggregateRoot* root() = 0;

  // Only if the type is plain.
  virtual void encode(std::string& out) const = 0;
  virtual bool decode(std::string_view bytes) = 0;
};

template <class State>
class StateOf final : public AnyState {
 public:
  State value{};

  static const State& of(const AnyState& any) { return static_cast<const StateOf&>(any).value; }

  std::unique_ptr<AnyState> clone() const override { return std::make_unique<StateOf>(*this); }
  void assign(const AnyState& other) override { value = of(other); }

  Result<bool> apply(const EventView& event) override {
    // One that returns a value, such as an error, does not compile: an event has happened.
    return State::Events::visit(event, [&]<class Table>(const Table& table) -> void {
      if constexpr (AppliesWithView<State, Table>) {
        return value.apply(table, event);
      } else {
        return value.apply(table);
      }
    });
  }

  AggregateRoot* root() override {
    if constexpr (std::is_base_of_v<AggregateRoot, State>) return &value;
    return nullptr;
  }

  void encode([[maybe_unused]] std::string& out) const override {
    if constexpr (Plain<State>) {
      PlainWriter writer(out);
      write_plain(writer, value);
    }
  }

  bool decode([[maybe_unused]] std::string_view bytes) override {
    if constexpr (Plain<State>) return decode_plain(bytes, value, /*exact=*/true);
    return false;
  }
};

struct AggregateType {
  std::string_view category;
  std::span<const EventType> events;
  std::unique_ptr<AnyState> (*make)();
  const char* cpp_name;
  std::size_t bytes;
  bool may_own_memory;
  bool is_plain;
  /// Its state may depend on what only a commit decides, such as an event's position.
  bool reads_views;
  std::optional<std::uint64_t> snapshot_version;
};

template <class State>
AggregateType type_of() {
  std::optional<std::uint64_t> snapshot_version;
  if constexpr (requires { State::snapshot_version; }) {
    static_assert(Plain<State>,
                  "an aggregate with a snapshot_version must be a stela::Plain value");
    snapshot_version = State::snapshot_version;
  }
  return {State::category,
          State::Events::types,
          []() -> std::unique_ptr<AnyState> { return std::make_unique<StateOf<State>>(); },
          typeid(State).name(),
          sizeof(State),
          !std::is_trivially_destructible_v<State>,
          Plain<State>,
          Fold<State, typename State::Events>::reads_views,
          snapshot_version};
}

template <class State, class Command>
Result<std::vector<Event>> decide(const State& state, const Command& command) {
  if constexpr (requires { state.decide(command).events; }) {
    return state.decide(command).events;
  } else {
    static_assert(sizeof(Command) == 0,
                  "the aggregate needs `Decision<Events> decide(const Command&) const`");
    return std::vector<Event>();
  }
}

/// The part of `Loaded` that is the same for every type.
class AnyLoaded {
 public:
  explicit AnyLoaded(std::shared_ptr<Instance> instance) : instance_(std::move(instance)) {}

  const std::string& stream() const;
  /// Of its last stored event: 0 if it has none.
  Version version() const;
  /// Cleared only by a successful commit.
  std::span<const Event> uncommitted() const;

  /// Applies `event`, and keeps it for the next save. If that fails, so does the save.
  void raise(Event event) const;

  const std::shared_ptr<Instance>& instance() const { return instance_; }

 protected:
  AnyState& state() const;
  Result<void> raise_all(Result<std::vector<Event>> events) const;

 private:
  std::shared_ptr<Instance> instance_;
};

}  // namespace detail

/// A loaded aggregate, and the events raised on it since. It is a handle: copies share the state.
/// One thread at a time may use it.
template <class State>
class Loaded : public detail::AnyLoaded {
 public:
  using AnyLoaded::AnyLoaded;
  /// Only the classic style has methods that change it.
  using Exposed = std::conditional_t<std::is_base_of_v<AggregateRoot, State>, State, const State>;

  Exposed& operator*() const { return static_cast<detail::StateOf<State>&>(state()).value; }
  Exposed* operator->() const { return &**this; }

  /// Raises the events that `decide` gives, or returns its refusal.
  template <class Command>
  Result<void> execute(const Command& command) const {
    return raise_all(detail::decide(**this, command));
  }
};

}  // namespace stela
