#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "operations/config/document.hpp"

namespace stela::config {

/// Gathers all that is wrong with a file.
class Mistakes {
 public:
  explicit Mistakes(std::string path) : path_(std::move(path)) {}

  /// "FILE:LINE", or for line 0 the file alone.
  std::string place(std::uint32_t line) const;
  void add(std::uint32_t line, const std::string& what) { found_.emplace(line, what); }
  /// Fails with a line for each, in the order of the file.
  Result<void> check() const;

 private:
  std::string path_;
  std::multimap<std::uint32_t, std::string> found_;
};

/// Advice for a name that is not among `known`: the one that was likely meant, or else all of them.
std::string suggestion(std::string_view name, const std::vector<std::string_view>& known);

/// Reads one table, and reports the keys that nobody has asked for. After a mistake a call leaves
/// its field as it is, so that reading can go on. Keys must outlive it.
class Section {
 public:
  using Read = std::function<void(Section&)>;

  static void read(const Node& table, std::string path, Mistakes& mistakes, const Read& read);

  /// The last part of its path.
  const std::string& name() const { return table_.key; }
  std::string place() const { return mistakes_.place(table_.line); }

  /// Whether the key is there, whatever its value.
  bool has(std::string_view key) const;
  /// Reports a missing key.
  void require(std::string_view key, std::string_view what);
  /// Reports a failure at the key's line, or with an empty key at the table's.
  bool expect(std::string_view key, const Result<void>& outcome);

  /// Reads a value by one of the `argument` kinds.
  template <class Field, class Kind>
  void value(std::string_view key, Field& field, Kind kind) {
    scalar(key, [&](const std::string& text) { return assign(field, kind(text)); });
  }

  /// A list that is not empty, or one value alone.
  template <class Kind>
  void list(std::string_view key, std::vector<std::string>& items, Kind kind) {
    scalars(key, [&](const std::string& text) { return assign(items.emplace_back(), kind(text)); });
  }

  void section(std::string_view key, const Read& read);
  /// For a table whose keys are the user's own names, each of a table or each of a value.
  void each_section(std::string_view key, const Read& read);
  void each_value(std::string_view key,
                  const std::function<Result<void>(const std::string&, const std::string&)>& take);

 private:
  using Take = std::function<Result<void>(const std::string&)>;

  Section(const Node& table, std::string path, Mistakes& mistakes)
      : table_(table), path_(std::move(path)), mistakes_(mistakes) {}

  template <class Field, class Value>
  static Result<void> assign(Field& field, Result<Value> parsed) {
    if (!parsed) return std::move(parsed).error();
    field = *std::move(parsed);
    return {};
  }

  void scalar(std::string_view key, const Take& take);
  void scalars(std::string_view key, const Take& take);
  void take_scalar(std::string_view key, const Node& node, const Take& take);
  const Node* find(std::string_view key) const;
  /// Also makes the key a known one.
  const Node* ask_for(std::string_view key);
  std::string path_of(std::string_view key) const;
  void report(std::string_view key, std::uint32_t line, std::string_view what);

  const Node& table_;
  std::string path_;
  Mistakes& mistakes_;
  std::vector<std::string_view> known_;
};

}  // namespace stela::config
