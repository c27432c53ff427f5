#pragma once

#include <string>

#include <stela/cloudevents/cloudevents.hpp>
#include <stela/consume/projection.hpp>

#include "consume/fixture.hpp"
#include "store/read/all_rows.hpp"

// A small store with every kind of record, which each later build must open whole.
namespace stela::testing::specimen {

/// Its name is part of its snapshots' keys.
struct Saver : Account {
  static constexpr auto snapshot_version = 1;
  auto members() { return std::tie(owner, cents); }
};

inline constexpr Table<std::int64_t> totals{"totals"};

struct Balances {
  static constexpr auto name = "balances";
  using Events = stela::Events<Deposited>;

  static void apply(const Deposited& event, const EventView& at, Rows& rows) {
    totals.update(rows, at.stream, [&](std::int64_t& cents) { cents += event.cents(); });
  }
};

/// Refuses what says "poison".
struct Picky final : Transport {
  Texts accepted;

  Destination destination() const override { return {"specimen", "orders"}; }
  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    for (Message& message : batch) {
      const bool is_poison = message.event.data == R"("poison")";
      message.outcome = is_poison ? Outcome::unsendable("poison") : Outcome::accepted();
      if (!is_poison) accepted.emplace_back(message.event.data);
    }
  }
};

/// Every event as a CloudEvent with its commit time, a line each.
inline std::string events_as_text(const Store& store) {
  std::string text;
  store
      .read_all([&](const EventView& event) {
        write_cloudevent(
            text.append(std::to_string(event.commit_time.time_since_epoch().count()) + ' '), event);
        text += '\n';
      })
      .value();
  return text;
}

/// The name of each table that has rows, and their number, a line each.
inline std::string tables_as_text(const Store& store) {
  std::map<std::string, int> rows;
  const auto count = [&](const RowName& row, std::string_view) -> Result<void> {
    ++rows[std::string(row.table)];
    return {};
  };
  for_each_row_of_tables(store, "", count).value();
  std::string text;
  for (const auto& [table, number] : rows) text += table + ' ' + std::to_string(number) + '\n';
  return text;
}

}  // namespace stela::testing::specimen
