#include "operations/report.hpp"

#include <algorithm>

#include <simdjson.h>

#include "base/errors.hpp"

namespace stela {

class ReportReader {
 public:
  static Report read(simdjson::dom::element value) {
    Report report;
    report.is_set_ = value.is_bool() ? bool(value) : !value.is_null();
    if (value.is_uint64()) report.number_ = std::uint64_t(value);
    if (value.is_string()) report.text_ = std::string_view(value);
    if (value.is_array()) {
      for (const auto item : simdjson::dom::array(value)) report.items_.push_back(read(item));
    } else if (value.is_object()) {
      for (const auto [name, member] : simdjson::dom::object(value)) {
        report.names_.emplace_back(name);
        report.items_.push_back(read(member));
      }
    }
    return report;
  }
};

Result<Report> Report::parse(std::string_view json) {
  simdjson::dom::parser parser;
  simdjson::dom::element value;
  if (const auto error = parser.parse(json.data(), json.size()).get(value)) {
    return make_error(ErrorCode::io, "a report is not JSON: {}", simdjson::error_message(error));
  }
  return ReportReader::read(value);
}

const Report& Report::operator[](std::string_view member) const {
  static const Report absent;
  const auto found = std::ranges::find(names_, member);
  return found == names_.end() ? absent : items_[found - names_.begin()];
}

}  // namespace stela
