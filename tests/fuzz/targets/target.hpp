#pragma once

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>

namespace stela::fuzz {

using Inputs = std::vector<std::string>;

/// A parser, with the properties that it must have for any input.
struct Target {
  std::string_view name;
  /// Says whether the parser accepted the input, and throws if a property is broken.
  bool (*run)(std::string_view input);
  /// Inputs that it accepts.
  Inputs (*seeds)();
};

using Targets = std::vector<Target>;

Targets all_targets();
/// Throws if there is none.
Target target_named(std::string_view name);

// The groups, each in the file of its name.
Targets record_targets();
Targets file_targets();
Targets text_targets();
Targets event_targets();
Targets schema_targets();
Targets request_targets();

void expect(bool holds, std::source_location place = std::source_location::current());

/// An input that stands for several has this between them.
inline constexpr std::string_view divider = "\n--\n";

/// At least `least` of them: missing ones are empty.
Inputs parts_of(std::string_view input, std::size_t least = 1);
std::string joined(const Inputs& parts);

/// A folder that lasts as long as the process.
const std::string& scratch_folder();
/// Writes a file there, and returns its path.
std::string scratch_file(std::string_view name, std::string_view bytes);

/// An event with every field set.
Event full_event();

/// Whether it is one JSON value, by the parser that the target "json" checks.
bool is_json(std::string_view text);

}  // namespace stela::fuzz
