#pragma once

#include <sstream>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "support/process.hpp"
#include "support/stores.hpp"

namespace stela::testing {

using Json = nlohmann::json;

inline Texts command(Texts arguments) {
  arguments.insert(arguments.begin(), program("stela"));
  return arguments;
}

inline Finished run(Texts arguments, std::string_view input = {}) {
  return Process(command(std::move(arguments)), input).wait();
}

/// What a command prints, which must succeed.
inline std::string output_of(Texts arguments, std::string_view input = {}) {
  const Finished finished = run(std::move(arguments), input);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return finished.out;
}

inline std::vector<Json> json_lines(const std::string& text) {
  REQUIRE((text.empty() || text.ends_with('\n')));
  std::vector<Json> values;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) values.push_back(Json::parse(line));
  return values;
}

inline std::vector<Json> json_of(Texts arguments, std::string_view input = {}) {
  arguments.emplace_back("--json");
  return json_lines(output_of(std::move(arguments), input));
}

inline Texts each(const std::vector<Json>& objects, const char* name) {
  Texts values;
  for (const Json& object : objects) values.push_back(object.at(name));
  return values;
}

/// The path of a store that does not exist yet.
struct Cli {
  TempFolder folder;
  std::string db = folder / "db";
};

}  // namespace stela::testing
