#include "operations/import/records.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "operations/import/record_size.hpp"

namespace stela {
namespace {

bool is_json(const Input& input) {
  const std::string_view name = input.file_name();
  if (name.ends_with(".csv") || name.ends_with(".tsv")) return false;
  if (name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson")) return true;
  return trimmed(input.text()).substr(0, 1).find_first_of("{[") == 0;
}

}  // namespace

Result<std::unique_ptr<RecordReader>> open_records(const Input& input, const ImportFields& fields) {
  const bool json = is_json(input) || trimmed(input.text()).empty();
  if (!fields.stream.empty()) {
    return json ? open_json_records(input, fields) : open_csv_records(input, fields);
  }
  if (json) return open_cloud_events(input);
  return input.locate(0, make_error(ErrorCode::bad_input,
                                    "this is not CloudEvents JSON; to import other records, name "
                                    "their fields with --stream and --type"));
}

Result<void> check_record_text(std::string_view text) {
  if (text.size() > max_record_bytes) return record_too_long();
  if (is_utf8(text)) return {};
  return make_error(ErrorCode::bad_input,
                    "the text is not UTF-8; name its encoding with --encoding, such as "
                    "windows-1252 or utf-16");
}

}  // namespace stela
