#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "console.hpp"

namespace stela::cli {

/// Prints rows in aligned columns. It holds back only a few hundred, so a column may widen further
/// down. Without rows it prints nothing.
class Table {
 public:
  enum class Align { left, right };

  struct Column {
    std::string_view title;
    Align align = Align::left;
    Colour colour = Colour::none;
  };

  Table(Output& out, std::vector<Column> columns);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() { flush(); }

  /// Both return false once nothing more can be written.
  bool add(std::vector<std::string> row);
  bool flush();

 private:
  void print(const std::vector<std::string>& row, bool is_title);

  Output& out_;
  std::vector<Column> columns_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> held_;
  bool titled_ = false;
};

/// A stream's name, followed by its tenant's if it has one.
std::string stream_label(std::string_view stream, std::string_view tenant);

}  // namespace stela::cli
