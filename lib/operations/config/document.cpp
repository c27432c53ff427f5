#include "operations/config/document.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/errors.hpp"

// toml++ asserts what a file such as "[(" breaks, though it goes on to report the mistake. With
// NDEBUG it would let the compiler assume those assertions.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

namespace stela::config {
namespace {

constexpr std::size_t most_bytes = 1 << 20;
/// Each dot of a key nests a table, and toml++ recurses through those without a limit.
constexpr std::ptrdiff_t most_dots = 10'000;
/// No setting lies as deep, so whatever does is reported above it.
constexpr int deepest = 8;

Result<std::string> read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(most_bytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return Error{ErrorCode::bad_input, errno_error("cannot read " + path).message};
  }
  text.resize(file.gcount());
  if (text.size() <= most_bytes && std::ranges::count(text, '.') <= most_dots) return text;
  return make_error(ErrorCode::limit_exceeded,
                    "{} is too large: a configuration may have {} bytes, and {} dots among them",
                    path, most_bytes, most_dots);
}

Node node_of(const toml::node& parsed, int depth) {
  Node node{.kind = Node::Kind::value, .line = parsed.source().begin.line};
  if (depth == deepest) return node;
  if (const toml::table* table = parsed.as_table()) {
    node.kind = Node::Kind::table;
    for (const auto& [key, value] : *table) {
      Node& child = node.children.emplace_back(node_of(value, depth + 1));
      child.key = key.str();
      child.line = key.source().begin.line;
    }
    std::ranges::sort(node.children, {},
                      [](const Node& child) { return std::tie(child.line, child.key); });
  } else if (const toml::array* array = parsed.as_array()) {
    node.kind = Node::Kind::array;
    for (const toml::node& item : *array) node.children.push_back(node_of(item, depth + 1));
  } else if (const auto* string = parsed.as_string()) {
    node.text = string->get();
  } else {
    std::ostringstream spelled;
    spelled.imbue(std::locale::classic());
    spelled << toml::toml_formatter(parsed, toml::format_flags::none);
    node.text = std::move(spelled).str();
  }
  return node;
}

}  // namespace

Result<Node> read_document(const std::string& path) {
  const std::string text = STELA_TRY(read_text(path));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return make_error(ErrorCode::bad_input, "{}:1: the file is UTF-16; save it as UTF-8", path);
  }
  try {
    return node_of(toml::parse(text), 0);
  } catch (const toml::parse_error& failure) {
    return make_error(ErrorCode::bad_input, "{}:{}: {}", path, failure.source().begin.line,
                      failure.description());
  }
}

}  // namespace stela::config
