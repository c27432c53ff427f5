#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <absl/time/time.h>

#include <stela/base/result.hpp>
#include <stela/base/types.hpp>

#include "base/written_time.hpp"
#include "operations/import/input.hpp"
#include "operations/import/options.hpp"

namespace stela {

/// Reads the times of one file. Whether 03/04/2024 is in March or April may show only in a later
/// record, so the times are right once all have been read and `check_order` has passed.
class TimeReader {
 public:
  static Result<TimeReader> create(const ImportOptions& options);

  /// `offset` is that of the record.
  Result<Time> read(std::string_view text, std::size_t offset);

  /// Fails if a date could be read both ways, and no other date told which is meant.
  Result<void> check_order(const Input& input) const;

 private:
  enum class Order { unknown, day_first, month_first };

  struct Doubt {
    std::string text;
    std::size_t offset;
  };

  Result<Time> read_formatted(std::string_view text) const;
  Result<Time> read_any(std::string_view text, std::size_t offset);
  Result<void> order_day_and_month(WrittenTime& written, std::string_view text, std::size_t offset);

  absl::TimeZone zone_;
  std::string format_;
  std::string abseil_format_;
  Order order_ = Order::unknown;
  std::optional<Doubt> first_doubt_;
};

}  // namespace stela
