#include <algorithm>

#include <xxhash.h>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "operations/import/csv_header.hpp"
#include "operations/import/records.hpp"

namespace stela {
namespace {

using Cells = CsvReader::Cells;

struct Column {
  /// `"name":`, ready to write.
  std::string key{};
  std::uint64_t seed = 0;
  /// One without a name, as a separator at the end of each row makes, is left out where empty.
  bool named = false;
};

Column make_column(const std::string& name, std::size_t index) {
  Column column{.named = !name.empty()};
  const std::string key = column.named ? name : fmt::format("column {}", index + 1);
  JsonWriter(column.key).string(key).raw(":");
  const std::wstring letters = folded(key);
  column.seed = XXH3_64bits(letters.data(), letters.size() * sizeof(wchar_t));
  return column;
}

bool is_blank(Cells cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) { return trimmed(cell).empty(); });
}

/// Each row becomes a JSON object of strings.
class CsvRecords final : public RecordReader {
 public:
  CsvRecords(std::string_view text, CsvHeader header, const ImportFields& fields)
      : text_(text),
        rest_(text.substr(header.end)),
        header_(std::move(header)),
        reader_(header_.dialect),
        stream_(*header_.column_of(fields.stream)),
        type_(*header_.column_of(fields.type)),
        time_(header_.column_of(fields.time)),
        id_(header_.column_of(fields.id)) {
    for (const std::string& name : header_.names) {
      columns_.push_back(make_column(name, columns_.size()));
      if (!name.empty()) fewest_cells_ = columns_.size();
    }
  }

  Result<bool> next(Record& record) override {
    while (!rest_.empty()) {
      const std::string_view start = rest_;
      record.offset = text_.size() - start.size();
      const Cells cells = STELA_TRY(reader_.take_row(rest_));
      if (is_blank(cells)) continue;
      STELA_TRY(check_record_text(start.substr(0, start.size() - rest_.size())));
      STELA_TRY(check_shape(cells));
      STELA_TRY(read_fields(cells, record));
      write_payload(cells.first(std::min(cells.size(), columns_.size())), record);
      return true;
    }
    return false;
  }

  Result<void> read_at(std::size_t offset, Record& record) override {
    rest_ = text_.substr(offset);
    STELA_TRY(next(record));
    return {};
  }

 private:
  Result<void> check_shape(Cells cells) const {
    if (cells.size() < fewest_cells_ ||
        (cells.size() > columns_.size() && !is_blank(cells.subspan(columns_.size())))) {
      return make_error(ErrorCode::bad_input, "the header has {} columns, but this row has {}",
                        fewest_cells_, cells.size());
    }
    if (cells[stream_] == header_.names[stream_] &&
        std::ranges::equal(cells, header_.names, {}, trimmed)) {
      return make_error(ErrorCode::bad_input, "the row repeats the header");
    }
    return {};
  }

  Result<std::string_view> field(Cells cells, std::size_t column) const {
    const std::string_view value = trimmed(cells[column]);
    if (!value.empty()) return value;
    return make_error(ErrorCode::bad_input, "the column {} is empty",
                      excerpt(header_.names[column]));
  }

  Result<void> read_fields(Cells cells, Record& record) const {
    record.stream = STELA_TRY(field(cells, stream_));
    record.event.type = STELA_TRY(field(cells, type_));
    if (time_) record.time_text = STELA_TRY(field(cells, *time_));
    if (id_) record.event.id = STELA_TRY(field(cells, *id_));
    return {};
  }

  void write_payload(Cells cells, Record& record) const {
    record.event.data.clear();
    record.fingerprint = 0;
    JsonWriter json(record.event.data);
    char before = '{';
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const Column& column = columns_[index];
      const std::string_view cell = cells[index];
      if (!column.named && cell.empty()) continue;
      json.raw({&before, 1}).raw(column.key).string(cell);
      before = ',';
      // A sum, so that the order of the columns does not matter.
      record.fingerprint += XXH3_64bits_withSeed(cell.data(), cell.size(), column.seed);
    }
    json.raw("}");
  }

  std::string_view text_;
  std::string_view rest_;
  CsvHeader header_;
  CsvReader reader_;
  std::size_t stream_;
  std::size_t type_;
  std::optional<std::size_t> time_;
  std::optional<std::size_t> id_;
  std::vector<Column> columns_;
  std::size_t fewest_cells_ = 0;
};

}  // namespace

Result<std::unique_ptr<RecordReader>> open_csv_records(const Input& input,
                                                       const ImportFields& fields) {
  CsvHeader header = STELA_TRY(CsvHeader::find(input, fields));
  return std::make_unique<CsvRecords>(input.text(), std::move(header), fields);
}

}  // namespace stela
