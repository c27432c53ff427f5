#include "operations/config/section.hpp"

#include <algorithm>
#include <numeric>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "transport/printable.hpp"

namespace stela::config {
namespace {

/// Levenshtein's, in any letter case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(to[at - 1]);
      diagonal = std::exchange(
          row[at], std::min({row[at] + 1, row[at - 1] + 1, diagonal + (differs ? 1 : 0)}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view name, const std::vector<std::string_view>& known) {
  if (known.empty()) return "there are none";
  const auto distance = [&](std::string_view other) { return edit_distance(name, other); };
  const std::string_view nearest = std::ranges::min(known, {}, distance);
  const std::size_t slips = nearest.size() < 4 ? 1 : std::max<std::size_t>(2, nearest.size() / 3);
  if (distance(nearest) <= slips) return fmt::format("did you mean \"{}\"?", nearest);
  return fmt::format("use one of: {}", fmt::join(known, ", "));
}

std::string Mistakes::place(std::uint32_t line) const {
  return line == 0 ? path_ : fmt::format("{}:{}", path_, line);
}

Result<void> Mistakes::check() const {
  if (found_.empty()) return {};
  std::vector<std::string> lines;
  for (const auto& [line, what] : found_) lines.push_back(place(line) + ": " + printable(what));
  return make_error(ErrorCode::bad_input, "{}", fmt::join(lines, "\n"));
}

void Section::read(const Node& table, std::string path, Mistakes& mistakes, const Read& read) {
  Section section(table, std::move(path), mistakes);
  if (table.kind != Node::Kind::table) {
    return section.report({}, table.line, fmt::format("must be a table: [{}]", section.path_));
  }
  read(section);
  for (const Node& child : table.children) {
    if (std::ranges::count(section.known_, child.key) != 0) continue;
    section.report({}, child.line,
                   fmt::format("unknown key {}; {}", excerpt(child.key),
                               suggestion(child.key, section.known_)));
  }
}

bool Section::has(std::string_view key) const { return find(key) != nullptr; }

void Section::require(std::string_view key, std::string_view what) {
  if (!has(key)) report({}, table_.line, fmt::format("\"{}\" is missing: {}", key, what));
}

bool Section::expect(std::string_view key, const Result<void>& outcome) {
  const Node* node = find(key);
  if (!outcome) report(key, (node != nullptr ? *node : table_).line, outcome.error().message);
  return outcome.has_value();
}

void Section::section(std::string_view key, const Read& read) {
  if (const Node* node = ask_for(key)) Section::read(*node, path_of(key), mistakes_, read);
}

void Section::each_section(std::string_view key, const Read& read) {
  if (const Node* node = ask_for(key); node != nullptr && node->kind != Node::Kind::table) {
    return report(key, node->line, fmt::format("each is a table with a name: [{}.NAME]", key));
  }
  section(key, [&](Section& group) {
    for (const Node& child : group.table_.children) {
      if (child.kind == Node::Kind::table) {
        group.section(child.key, read);
      } else {
        group.report(group.ask_for(child.key)->key, child.line,
                     fmt::format("settings belong in a table with a name: [{}.NAME]", key));
      }
    }
  });
}

void Section::each_value(
    std::string_view key,
    const std::function<Result<void>(const std::string&, const std::string&)>& take) {
  section(key, [&](Section& group) {
    for (const Node& child : group.table_.children) {
      group.scalar(child.key, [&](const std::string& text) { return take(child.key, text); });
    }
  });
}

void Section::scalar(std::string_view key, const Take& take) {
  if (const Node* node = ask_for(key)) take_scalar(key, *node, take);
}

void Section::scalars(std::string_view key, const Take& take) {
  const Node* node = ask_for(key);
  if (node == nullptr) return;
  if (node->kind != Node::Kind::array) return take_scalar(key, *node, take);
  if (node->children.empty()) report(key, node->line, "the list is empty");
  for (const Node& item : node->children) take_scalar(key, item, take);
}

void Section::take_scalar(std::string_view key, const Node& node, const Take& take) {
  if (node.kind == Node::Kind::array)
    return report(key, node.line, "must be one value, not a list");
  if (node.kind == Node::Kind::table) {
    return report(key, node.line, "must be one value, not a table; quote a key that has a dot");
  }
  if (const Result<void> taken = take(node.text); !taken) {
    report(key, node.line, taken.error().message);
  }
}

const Node* Section::find(std::string_view key) const {
  const auto found = std::ranges::find(table_.children, key, &Node::key);
  return found == table_.children.end() ? nullptr : &*found;
}

const Node* Section::ask_for(std::string_view key) {
  if (std::ranges::count(known_, key) == 0) known_.push_back(key);
  return find(key);
}

std::string Section::path_of(std::string_view key) const {
  return fmt::format("{}{}{}", path_, path_.empty() || key.empty() ? "" : ".", key);
}

void Section::report(std::string_view key, std::uint32_t line, std::string_view what) {
  const std::string path = path_of(key);
  mistakes_.add(line, fmt::format("{}{}{}", path, path.empty() ? "" : ": ", what));
}

}  // namespace stela::config
