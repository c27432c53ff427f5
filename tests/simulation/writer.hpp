#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/world.hpp"

namespace stela::simulation {

inline constexpr std::string_view rows_table = "rows";
inline constexpr std::string_view order_type = "Ordered";

/// Commits to the store, and requires the result that the model predicts.
class Writer {
 public:
  explicit Writer(World& world) : world_(world) {}

  /// With versions and conditions that may or may not hold.
  void commit();
  /// An earlier commit again, or its id for another event.
  void repeat();
  /// Reads all that the history has stored, in both families.
  void check_store();

 private:
  /// A commit with chosen ids.
  struct Repeatable {
    Commit commit;
    Committed result;
    Index first;
  };

  Event some_event(bool has_id);
  Expect some_expectation(Version current);
  /// These add a condition, and say whether it holds.
  bool expect_row(Commit& commit, const std::string& tenant);
  bool expect_no_match(Commit& commit, const std::string& tenant);
  void check_reads();
  void check_rows();

  World& world_;
  std::vector<Repeatable> repeatables_;
  std::uint64_t events_made_ = 0;
};

}  // namespace stela::simulation
