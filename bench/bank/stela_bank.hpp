#pragma once

#include <optional>

#include <stela/consume/projection.hpp>
#include <stela/domain/repository.hpp>

#include "bank/bank.hpp"
#include "bank/completion_order.hpp"
#include "engines/stela.hpp"

namespace stela::bench {

/// A bank on Stela's public API. Options that `BankOptions` does not name have their defaults.
class StelaBank : public Bank {
 public:
  StelaBank(const Path& folder, BankOptions options);

  const Store& store() const { return stela_.store(); }
  /// Starts the projection, and waits until it has caught up.
  void start_balances(ProjectionMode mode = ProjectionMode::background);

  void append(const Append& request) override;
  void append_async(const Append& request, Completion& completion) override;
  /// Only `scan` works afterwards.
  std::uint64_t reopen_and_verify() override { return stela_.reopen_and_verify(); }

  Account load(StreamNumber account) override;
  Account read_tag(StreamNumber account) override;
  void scan(EventVisitor visit) override { store().read_all(visit).value(); }

  void rebuild_balances() override;
  Account balance(StreamNumber account) override;

 private:
  Event deposit(const Append& request) const;
  void transfer(const Append& request) const;
  void append_on_condition(const Append& request) const;

  BankOptions options_;
  CompletionOrder order_;
  Stela stela_;
  Repository<Account> accounts_;
  std::optional<Projection> balances_;
};

}  // namespace stela::bench
