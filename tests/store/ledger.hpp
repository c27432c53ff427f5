#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "support/stores.hpp"

// A workload whose every state can be checked. Each writer numbers its commits, and a commit adds
// its number to two of the writer's streams and, now and then, to a row.
namespace stela::testing::ledger {

inline std::string stream(int writer, char side) { return side + std::to_string(writer); }

inline std::string payload(int writer, std::uint64_t number) {
  std::mt19937_64 random(number * 100 + writer);
  std::string text = std::to_string(number) + ':';
  text.resize(text.size() + random() % 3000, static_cast<char>('a' + random() % 26));
  return text;
}

inline constexpr std::uint64_t commits_per_row = 16;

/// `number` counts from 1.
inline Commit commit(int writer, std::uint64_t number) {
  Commit commit;
  for (const char side : {'a', 'b'}) {
    commit.append(stream(writer, side), number - 1, event_with(payload(writer, number)));
  }
  if (number % commits_per_row == 0)
    commit.put("ledger", stream(writer, 'r'), std::to_string(number));
  return commit;
}

/// How many of the writer's commits the store has. It must have each whole, and no gap.
inline std::uint64_t checked_commits(const Store& store, int writer) {
  std::uint64_t wrong = 0;
  const auto check = [&](const EventView& event) {
    if (event.data != payload(writer, event.version.value)) ++wrong;
  };
  const std::uint64_t commits = store.read(stream(writer, 'a'), check).value().value;
  REQUIRE(store.read(stream(writer, 'b'), check).value() == commits);
  REQUIRE(wrong == 0);
  const std::string row = store.get("ledger", stream(writer, 'r')).value().value_or("0");
  REQUIRE(row == std::to_string(commits / commits_per_row * commits_per_row));
  return commits;
}

}  // namespace stela::testing::ledger
