#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <variant>

#include <stela/domain/aggregate.hpp>
#include <stela/store/store.hpp>

namespace stela {

struct RepositoryOptions {
  Upcasters upcasters{};
  /// Hot aggregates stay loaded, within both limits. Sizes are estimates, and come on top of the
  /// store's `memory_budget`.
  std::size_t max_cached = 100'000;
  std::size_t max_cached_bytes = 32 << 20;
  /// A snapshot is taken once this many events have followed the last one. 0 turns snapshots off.
  std::uint64_t snapshot_every = 100;
  /// How often a command is decided before its conflict is returned.
  std::uint32_t max_attempts = 50;
};

struct ExecuteOptions {
  /// Stored with the outcome, even a refusal. A repeat of the command returns that outcome and
  /// changes nothing; any other command with this key gets `id_reused`. Each tenant has its own.
  std::string idempotency_key{};
  /// Unset: the store's.
  std::optional<Durability> durability{};
};

namespace detail {

class Aggregates;

/// Borrows a command of any type.
struct AnyCommand {
  const void* command;
  Result<std::vector<Event>> (*decide)(const AnyState&, const void* command);
  /// Its type and values. Nothing if it is not plain.
  std::optional<std::string> (*fingerprint)(const void* command);
};

template <class State, class Command>
AnyCommand any_command(const Command& command) {
  return {&command,
          [](const AnyState& state, const void* erased) {
            return decide(StateOf<State>::of(state), *static_cast<const Command*>(erased));
          },
          []([[maybe_unused]] const void* erased) -> std::optional<std::string> {
            if constexpr (is_plain<Command, true>()) {
              return encode_plain(std::string_view(typeid(Command).name())) +
                     encode_plain(*static_cast<const Command*>(erased));
            }
            return std::nullopt;
          }};
}

/// The part of `Repository` that is the same for every type.
class AnyRepository {
 public:
  const Store& store() const { return store_; }
  /// The stream of the aggregate `id`.
  std::string stream(std::string_view id) const;

  const std::shared_ptr<Aggregates>& aggregates() const { return aggregates_; }

 protected:
  using AsOf = std::variant<std::monostate, Version, Time>;

  AnyRepository(Store store, const AggregateType& type, RepositoryOptions options);

  Result<std::shared_ptr<Instance>> load(std::string_view id, AsOf as_of) const;
  Result<Appended> save(const AnyLoaded& loaded, std::optional<Durability> durability) const;
  Result<Appended> execute(std::string_view id, AnyCommand command,
                           const ExecuteOptions& options) const;
  /// `owner` keeps the command alive.
  Result<void> execute_async(std::string_view id, AnyCommand command,
                             std::shared_ptr<const void> owner,
                             std::function<void(Result<Appended>)> done,
                             const ExecuteOptions& options) const;

 private:
  Store store_;
  std::shared_ptr<Aggregates> aggregates_;
};

}  // namespace detail

/// Loads and changes the aggregates of one type, for the tenant of the store's handle or of the
/// scope. Copies share one cache, and every member is thread-safe.
template <Aggregate State>
class Repository : public detail::AnyRepository {
 public:
  /// Registers the aggregate's events. Throws `Exception` if the store refuses their schemas.
  explicit Repository(Store store, RepositoryOptions options = {})
      : AnyRepository(std::move(store), detail::type_of<State>(), std::move(options)) {}

  /// Loads the aggregate, decides, and appends the events, or returns the refusal. After a conflict
  /// it does so again. The result has the stream's version after the command's own events.
  template <class Command>
  Result<Appended> execute(std::string_view id, const Command& command,
                           const ExecuteOptions& options = {}) const {
    return AnyRepository::execute(id, detail::any_command<State>(command), options);
  }

  /// The same on a thread of the store, under the rules of `Store::append_async`. Commands to one
  /// aggregate run in the order of the calls.
  template <class Command>
  Result<void> execute_async(std::string_view id, Command command,
                             std::function<void(Result<Appended>)> done,
                             const ExecuteOptions& options = {}) const {
    const auto owner = std::make_shared<const Command>(std::move(command));
    return AnyRepository::execute_async(id, detail::any_command<State>(*owner), owner,
                                        std::move(done), options);
  }

  /// The current state. An aggregate without events is a default one at version 0.
  Result<Loaded<State>> load(std::string_view id) const { return load_as_of(id, {}); }
  /// As it was at a version. Fails with `not_found` if the stream has not reached it.
  Result<Loaded<State>> load(std::string_view id, Version version) const {
    return load_as_of(id, version);
  }
  /// As it was before its first event with a later time.
  Result<Loaded<State>> load(std::string_view id, Time time) const { return load_as_of(id, time); }

  /// Commits the uncommitted events. Fails with `conflict` if the stream has moved on.
  Result<Appended> save(const Loaded<State>& loaded,
                        std::optional<Durability> durability = {}) const {
    return AnyRepository::save(loaded, durability);
  }

 private:
  Result<Loaded<State>> load_as_of(std::string_view id, AsOf as_of) const {
    auto instance = AnyRepository::load(id, as_of);
    if (!instance) return std::move(instance).error();
    return Loaded<State>(*std::move(instance));
  }
};

}  // namespace stela
