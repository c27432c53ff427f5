#include "fuzz/targets/target.hpp"

#include <stdexcept>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "base/json_parser.hpp"
#include "base/strings.hpp"
#include "support/files.hpp"

namespace stela::fuzz {

Targets all_targets() {
  Targets all;
  for (const Targets& group : {record_targets(), file_targets(), text_targets(), event_targets(),
                               schema_targets(), request_targets()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

Target target_named(std::string_view name) {
  for (const Target& target : all_targets()) {
    if (target.name == name) return target;
  }
  throw std::invalid_argument(fmt::format("there is no target \"{}\"", name));
}

void expect(bool holds, std::source_location place) {
  if (holds) return;
  throw std::logic_error(
      fmt::format("{}:{}: the property does not hold", place.file_name(), place.line()));
}

Inputs parts_of(std::string_view input, std::size_t least) {
  Inputs parts = absl::StrSplit(to_absl(input), to_absl(divider));
  parts.resize(std::max(parts.size(), least));
  return parts;
}

std::string joined(const Inputs& parts) { return absl::StrJoin(parts, to_absl(divider)); }

const std::string& scratch_folder() {
  static const testing::TempFolder folder;
  return folder.path();
}

std::string scratch_file(std::string_view name, std::string_view bytes) {
  std::string path = fmt::format("{}/{}", scratch_folder(), name);
  testing::write_file(path, bytes);
  return path;
}

Event full_event() {
  return {.type = "Placed",
          .data = R"({"total":42})",
          .id = "order-1",
          .time = Time(std::chrono::seconds(1'700'000'000)),
          .content_type = "application/json",
          .schema_version = 2,
          .tags = {"customer:7", "late"},
          .attributes = {{"priority", "3", AttributeKind::integer}, {"region", "south"}},
          .source = "urn:shop",
          .subject = "basket",
          .data_form = DataForm::json};
}

bool is_json(std::string_view text) {
  static JsonParser parser(2 * limits::json_depth);
  return parser.check(text).has_value();
}

}  // namespace stela::fuzz
