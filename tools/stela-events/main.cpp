// The build step behind stela_add_events.

#include <fstream>
#include <sstream>

#include "base/errors.hpp"
#include "header.hpp"

namespace stela::generator {
namespace {

/// An untouched header spares its users a rebuild.
Result<void> write_if_changed(const std::string& path, const std::string& text) {
  std::ostringstream before;
  before << std::ifstream(path).rdbuf();
  if (before.view() == text) return {};
  if (!(std::ofstream(path) << text << std::flush)) return errno_error("cannot write " + path);
  return {};
}

Result<void> run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2) {
    return Error{ErrorCode::bad_input, "usage: stela-events FILE.fbs HEADER [INCLUDE_FOLDER]..."};
  }
  const auto file =
      STELA_TRY(schema::SchemaFile::read(arguments[0], {arguments.begin() + 2, arguments.end()}));
  return write_if_changed(arguments[1], STELA_TRY(header_for(file)));
}

}  // namespace
}  // namespace stela::generator

int main(int argc, char** argv) {
  const auto result = stela::generator::run({argv + 1, argv + argc});
  if (!result) fmt::print(stderr, "error: {}\n", result.error().message);
  return result ? 0 : 1;
}
