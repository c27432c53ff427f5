#include "table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace stela::cli {
namespace {

constexpr std::size_t held_rows = 500;
/// A longer cell pushes the rest of its own row, instead of every row.
constexpr std::size_t widest_column = 48;

}  // namespace

Table::Table(Output& out, std::vector<Column> columns) : out_(out), columns_(std::move(columns)) {
  for (const Column& column : columns_) widths_.push_back(column.title.size());
}

bool Table::add(std::vector<std::string> row) {
  for (std::size_t index = 0; index < row.size(); ++index) {
    row[index] = printable(row[index]);
    if (index + 1 == row.size()) break;
    widths_[index] = std::max(widths_[index], std::min(display_width(row[index]), widest_column));
  }
  const bool is_large = row.back().size() > 4096;
  held_.push_back(std::move(row));
  return (held_.size() < held_rows && !is_large) || flush();
}

bool Table::flush() {
  if (!held_.empty() && !std::exchange(titled_, true)) {
    std::vector<std::string> titles;
    titles.reserve(columns_.size());
    for (const Column& column : columns_) titles.emplace_back(column.title);
    print(titles, true);
  }
  for (const auto& row : held_) print(row, false);
  held_.clear();
  return out_.flush();
}

void Table::print(const std::vector<std::string>& row, bool is_title) {
  std::string& line = out_.buffer();
  std::size_t spaces = 0;
  for (std::size_t index = 0; index < row.size(); ++index) {
    const Column& column = columns_[index];
    const bool last = index + 1 == row.size();
    const std::size_t width = last ? widths_[index] : display_width(row[index]);
    const std::size_t padding = widths_[index] - std::min(width, widths_[index]);
    if (column.align == Align::right) spaces += padding;
    if (!row[index].empty()) {
      line.append(std::exchange(spaces, 0), ' ');
      line += out_.paint(is_title ? Colour::bold : column.colour, row[index]);
    }
    spaces += 2 + (column.align == Align::left ? padding : 0);
  }
  out_.end_line();
}

std::string stream_label(std::string_view stream, std::string_view tenant) {
  return tenant.empty() ? std::string(stream) : fmt::format("{} (tenant {})", stream, tenant);
}

}  // namespace stela::cli
