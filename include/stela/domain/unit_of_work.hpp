#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <stela/domain/repository.hpp>
#include <stela/domain/table.hpp>

namespace stela {

namespace detail {
class Work;
}

/// Changes to aggregates, streams and tables of one tenant, which commit together or not at all.
///
/// It reads its own writes, and its commit fails with `conflict` if anything that it has read has
/// changed since. It takes no lock. One thread at a time may use it. `transact` runs one, and
/// repeats it after a conflict.
class UnitOfWork final : public Rows {
 public:
  /// For the tenant of the handle, or else of the scope.
  explicit UnitOfWork(const Store& store);
  UnitOfWork(UnitOfWork&&) noexcept;
  UnitOfWork& operator=(UnitOfWork&&) noexcept;
  ~UnitOfWork();

  /// Events raised on the result are part of this work. Loading it again gives the same object.
  template <class State>
  Result<Loaded<State>> load(const Repository<State>& repository, std::string_view id) {
    auto instance = load_instance(repository, id);
    if (!instance) return std::move(instance).error();
    return Loaded<State>(*std::move(instance));
  }

  /// Raises the events that the aggregate decides on. A refusal changes nothing, and is for the
  /// caller to return or to handle.
  template <class State, class Command>
  Result<void> execute(const Repository<State>& repository, std::string_view id,
                       const Command& command) {
    auto loaded = load(repository, id);
    return loaded ? loaded->execute(command) : std::move(loaded).error();
  }

  /// Takes in an aggregate that was loaded elsewhere, with its uncommitted events.
  void save(const detail::AnyLoaded& loaded);

  void append(std::string_view stream, Expect expect, EventSpan events);

  /// Puts a message that belongs to no aggregate in the outbox. It is stored in the stream
  /// "message-KEY", so messages with one key stay in order. The key is by default the type.
  void publish(const Event& message, std::string_view key = {});

  /// Visits a stream, and then what this work has added to it. Returns its version with those.
  /// Events that are not yet stored have position 0, and no generated id.
  template <class Visit>
  Result<Version> read(std::string_view stream, Visit&& visit) {
    return read(stream, Upcasters(), visit);
  }
  template <class Visit>
  Result<Version> read(std::string_view stream, const Upcasters& upcasters, Visit&& visit) {
    return read_stream(stream, fallible(visit), upcasters);
  }

  /// Visits the events that match `query`, and then this work's own. The commit will fail if
  /// another matching event has been stored since: a dynamic consistency boundary.
  template <class Visit>
  Result<void> read(const Query& query, Visit&& visit) {
    return read(query, Upcasters(), visit);
  }
  template <class Visit>
  Result<void> read(const Query& query, const Upcasters& upcasters, Visit&& visit) {
    return read_query(query, fallible(visit), upcasters);
  }

  Result<std::optional<std::string>> get(std::string_view table, std::string_view key) override;
  Result<void> scan(std::string_view table, KeyRange range, RowVisitor visit) override;
  void put(std::string_view table, std::string_view key, std::string_view value) override;
  void erase(std::string_view table, std::string_view key) override;
  void rewrite(std::string_view table, std::string_view key, Change change) override;
  void fail(Error error) override;

  /// In a subscription's or a consumer's handler, 1 plus the event's failed attempts.
  std::uint32_t attempt() const;

  /// Runs the `before_commit` handlers, commits, and tells the listeners. Returns the commit's last
  /// position. Whatever the result, this work is then empty. A handler must not call it.
  Result<Position> commit(std::optional<Durability> durability = {});

 private:
  friend class detail::Work;
  using FallibleVisitor = std::function<Result<bool>(const EventView&)>;

  static FallibleVisitor fallible(auto& visit) {
    return [&visit](const EventView& event) { return detail::proceed(visit, event); };
  }

  Result<std::shared_ptr<detail::Instance>> load_instance(const detail::AnyRepository& repository,
                                                          std::string_view id);
  Result<Version> read_stream(std::string_view stream, const FallibleVisitor& visit,
                              const Upcasters& upcasters);
  Result<void> read_query(const Query& query, const FallibleVisitor& visit,
                          const Upcasters& upcasters);

  std::unique_ptr<detail::Work> work_;
};

/// A function of a `UnitOfWork&` that returns nothing or a `Result`.
class TransactionBody : public std::function<Result<void>(UnitOfWork&)> {
 public:
  template <std::invocable<UnitOfWork&> Body>
  TransactionBody(Body body)
      : function([body = std::move(body)](UnitOfWork& work) mutable -> Result<void> {
          if constexpr (std::is_void_v<std::invoke_result_t<Body&, UnitOfWork&>>) {
            body(work);
          } else if (auto done = body(work); !done) {
            return std::move(done).error();
          }
          return {};
        }) {}
};

struct TransactOptions {
  /// How often the body runs before its conflict is returned.
  std::uint32_t max_attempts = 50;
  /// Unset: the store's.
  std::optional<Durability> durability{};
};

/// Runs `body` and commits its work, again after each conflict, so it should have no other effects.
/// Returns the commit's last position.
///
/// If it returns an error or throws, nothing is stored. The `Exception` of a `Result::value()`
/// becomes that error again, so `work.execute(...).value()` is the way to give up on a refusal. An
/// error that rests on reads which have since changed counts as a conflict.
Result<Position> transact(const Store& store, const TransactionBody& body,
                          TransactOptions options = {});

/// The same on a thread of the store, under the rules of `Store::append_async`, but in any order.
Result<void> transact_async(const Store& store, TransactionBody body,
                            std::function<void(Result<Position>)> done,
                            TransactOptions options = {});

}  // namespace stela
