// One account is written by three releases of a service, and read by the last.

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include <stela/stela.hpp>

#include "account_events.hpp"

using bank::Deposited;
using bank::DepositedV2;
using bank::FeeCharged;

namespace {

/// It wrote JSON, under another name and without a version.
void first_release(const stela::Store& store) {
  store.append("account-1", 0, {{.type = "MoneyPaidIn", .data = R"({"cents":1000})"}}).value();
}

void second_release(const stela::Store& store) {
  stela::Events<DepositedV2>::register_in(store).value();
  store.append("account-1", 1, stela::event<DepositedV2>({.cents = 2500, .fee_cents = 50})).value();
}

using AccountEvents = stela::Events<Deposited, FeeCharged>;

stela::Upcasters account_upcasters() {
  return AccountEvents::upcasters()
      .add("MoneyPaidIn", 0, stela::from_json<DepositedV2>)
      .add<DepositedV2>([](const DepositedV2& old) -> stela::Upcast {
        stela::Event deposit = stela::event<Deposited>({.cents = old.cents()});
        if (old.fee_cents() == 0) return deposit;
        return {deposit, stela::event<FeeCharged>({.cents = old.fee_cents()})};
      });
}

void third_release(const stela::Store& store) {
  AccountEvents::register_in(store).value();
  const stela::Upcasters upcasters = account_upcasters();
  store.append("account-1", 2, stela::event<Deposited>({.cents = 700, .note = "rent"})).value();

  std::int64_t balance = 0;
  const stela::Overloaded apply{[&](const Deposited& deposit) { balance += deposit.cents(); },
                                [&](const FeeCharged& fee) { balance -= fee.cents(); }};
  const stela::Version version = AccountEvents::read(store, "account-1", upcasters, apply).value();
  std::cout << "balance " << balance << " at version " << version.value << '\n' << std::flush;

  // Consumers get today's events as JSON, whichever release stored them.
  const stela::DeliveryOptions as_json{.upcasters = upcasters,
                                       .payloads = stela::PayloadFormat::json};
  stela::replay(store, stela::stdout_transport(), {.delivery = as_json}).value();
}

}  // namespace

int main() {
  std::string folder = std::filesystem::temp_directory_path() / "stela-accounts-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return 1;
  for (const auto release : {first_release, second_release, third_release}) {
    release(stela::Store::open(folder).value());
  }
  std::filesystem::remove_all(folder);
}
