#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <stela/base/result.hpp>

#include "cloudevents/event_reader.hpp"
#include "operations/import/input.hpp"
#include "operations/import/options.hpp"

namespace stela {

/// A CSV row or a JSON value, as an event.
struct Record : IncomingEvent {
  /// Where it starts in the input.
  std::size_t offset = 0;
  /// The time field as it was written, until the next record is read.
  std::string_view time_text{};
  /// Of what it says, however the file was saved.
  std::uint64_t fingerprint = 0;
};

/// Reads the records of one format. It borrows the input and the fields.
class RecordReader {
 public:
  RecordReader() = default;
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  virtual ~RecordReader() = default;

  /// False at the end. On an error, `record.offset` tells where. Pass the same record each time.
  virtual Result<bool> next(Record& record) = 0;

  /// Reads once more a record that starts at `offset`.
  virtual Result<void> read_at(std::size_t offset, Record& record) = 0;
};

/// Tells the format from the fields, the file's extension and its first character.
Result<std::unique_ptr<RecordReader>> open_records(const Input& input, const ImportFields& fields);

Result<std::unique_ptr<RecordReader>> open_csv_records(const Input& input,
                                                       const ImportFields& fields);
std::unique_ptr<RecordReader> open_json_records(const Input& input, const ImportFields& fields);
std::unique_ptr<RecordReader> open_cloud_events(const Input& input);

/// UTF-8, and not too long to hold an event.
Result<void> check_record_text(std::string_view text);

}  // namespace stela
