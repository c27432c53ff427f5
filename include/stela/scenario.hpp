#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/consume/projection.hpp>

// Given, when, then, for any test framework. Each scenario has an in-memory store of its own, and
// runs the code that a service does. A step that cannot be taken throws `Exception`.
namespace stela {

/// Whether an expectation was met. Test frameworks print it when it was not.
struct [[nodiscard]] ScenarioCheck {
  /// Empty if it was met.
  std::string differences{};

  explicit operator bool() const { return differences.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const ScenarioCheck& check) {
    return out << (check ? "as expected" : check.differences);
  }
};

namespace detail {
Store scenario_store();
ScenarioCheck check_events(const Store& store, Position after, const Result<Position>& outcome,
                           EventSpan expected);
ScenarioCheck check_refusal(const Store& store, Position after, const Result<Position>& outcome,
                            std::string_view reason);
ScenarioCheck check_row(std::string_view table, std::string_view key,
                        const std::optional<std::string>& expected,
                        const std::optional<std::string>& actual);
}  // namespace detail

/// `CHECK(Scenario<Account>().given({opened}).when(Deposit{5}).then({deposited}));`
template <Aggregate State>
class Scenario {
 public:
  explicit Scenario(std::string id = "1", RepositoryOptions options = {})
      : id_(std::move(id)), repository_(detail::scenario_store(), std::move(options)) {}

  /// For handlers and tables that the scenario needs.
  const Store& store() const { return repository_.store(); }

  Scenario& given(EventSpan events) {
    store().append(repository_.stream(id_), Expect::any, events).value();
    return *this;
  }

  /// Takes a command, or for the classic style a function of `State&`.
  template <class Command>
  Scenario& when(const Command& command) {
    before_ = store().position();
    outcome_ = transact(store(), [&](UnitOfWork& work) -> Result<void> {
      const Loaded<State> loaded = work.load(repository_, id_).value();
      if constexpr (std::is_invocable_v<const Command&, State&>) {
        const Result<Outcome> called = detail::outcome_of([&] { return command(*loaded); });
        return called ? Result<void>() : called.error();
      } else {
        return loaded.execute(command);
      }
    });
    return *this;
  }

  /// Exactly these events were stored, with those of any handlers: the same types, values and tags.
  ScenarioCheck then(EventSpan expected) const {
    return detail::check_events(store(), before_, outcome_, expected);
  }
  /// The command was refused, with a message that holds `reason`.
  ScenarioCheck then_refused(std::string_view reason = {}) const {
    return detail::check_refusal(store(), before_, outcome_, reason);
  }

  State state() const { return *repository_.load(id_).value(); }

 private:
  std::string id_;
  Repository<State> repository_;
  Position before_;
  Result<Position> outcome_ = Error{ErrorCode::bad_input, "the scenario has no `when`"};
};

/// `CHECK(ProjectionScenario(Balances()).when("account-1", {deposited}).then(table, "1", {5}));`
class ProjectionScenario {
 public:
  explicit ProjectionScenario(ProjectionDefinition definition, Upcasters upcasters = {});

  ProjectionScenario& given(std::string_view stream, EventSpan events);
  ProjectionScenario& when(std::string_view stream, EventSpan events) {
    return given(stream, events);
  }

  /// The table has this row, or with `std::nullopt` has none under the key.
  template <class Row>
  ScenarioCheck then(Table<Row> table, std::string_view key,
                     const std::type_identity_t<Row>& expected) const {
    return compare(table, key, detail::encode_plain(expected));
  }
  template <class Row>
  ScenarioCheck then(Table<Row> table, std::string_view key, std::nullopt_t none) const {
    return compare(table, key, none);
  }

  const ReadModel& rows() const { return projection_; }

 private:
  template <class Row>
  ScenarioCheck compare(Table<Row> table, std::string_view key,
                        const std::optional<std::string>& expected) const {
    if (failure_) return {"the projection failed: " + failure_->message};
    const std::optional<Row> row = table.get(projection_, key).value();
    return detail::check_row(table.name, key, expected,
                             row ? std::optional(detail::encode_plain(*row)) : std::nullopt);
  }

  Store store_;
  Projection projection_;
  std::optional<Error> failure_;
};

}  // namespace stela
