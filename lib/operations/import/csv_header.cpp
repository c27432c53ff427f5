#include "operations/import/csv_header.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "operations/import/records.hpp"

namespace stela {
namespace {

constexpr std::size_t max_title_lines = 100;
/// No header is longer, and a stray quote in a title must not make the search read the whole file.
constexpr std::size_t max_header_bytes = 1 << 20;

/// A row read as a header.
struct Candidate {
  CsvHeader header{};
  std::size_t offset = 0;
  std::vector<std::string> missing{};

  bool is_better_than(const Candidate& other) const {
    return std::tuple(other.missing.size(), header.names.size()) >
           std::tuple(missing.size(), other.header.names.size());
  }
};

/// Gives the column that `field` means that very spelling, so that the payload's key does not
/// depend on how the file was saved.
bool adopt(std::vector<std::string>& names, const std::string& field) {
  if (std::ranges::count(names, field) != 0) return true;
  bool found = false;
  const std::wstring wanted = folded(field);
  for (std::string& name : names) {
    if (folded(name) != wanted) continue;
    name = field;
    found = true;
  }
  return found;
}

Candidate read_candidate(std::string_view text, std::size_t offset, char separator,
                         const std::vector<std::string>& wanted) {
  const std::string_view start = text.substr(offset, max_header_bytes);
  std::string_view rest = start;
  CsvReader reader({.separator = separator, .padded = true});
  Candidate candidate{.header = {.dialect = {.separator = separator}}, .offset = offset};
  CsvHeader& header = candidate.header;
  const CsvReader::Cells cells = reader.take_row(rest).value_or({});
  for (const std::string_view cell : cells) header.names.emplace_back(trimmed(cell));
  const std::string_view row = start.substr(0, start.size() - rest.size());
  header.end = offset + row.size();
  header.dialect.padded = row.find(std::string{separator, ' '}) == row.find(separator);
  for (const std::string& field : wanted) {
    if (!adopt(header.names, field)) candidate.missing.push_back(field);
  }
  return candidate;
}

Result<void> check_names(const Candidate& candidate) {
  const std::vector<std::string>& names = candidate.header.names;
  if (!candidate.missing.empty()) {
    std::vector<std::string> shown;
    for (std::size_t column = 0; column < std::min<std::size_t>(names.size(), 30); ++column) {
      shown.push_back(excerpt(names[column]));
    }
    return make_error(ErrorCode::bad_input, "there is no column {}; the columns are {}",
                      excerpt(candidate.missing.front()), fmt::join(shown, ", "));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!name.empty() && !seen.insert(name).second) {
      return make_error(ErrorCode::bad_input, "two columns are named {}", excerpt(name));
    }
  }
  return {};
}

}  // namespace

Result<CsvHeader> CsvHeader::find(const Input& input, const ImportFields& fields) {
  std::vector<std::string> wanted{fields.stream, fields.type, fields.time, fields.id};
  std::erase(wanted, "");
  const std::string_view text = input.text();
  Candidate best{.missing = wanted};
  std::size_t offset = 0;
  for (std::size_t line = 0; line <= max_title_lines && !best.missing.empty(); ++line) {
    offset = text.find_first_not_of("\r\n", offset);
    if (offset == std::string_view::npos) break;
    const std::size_t end = text.find_first_of("\r\n", offset);
    if (auto utf8 = check_record_text(text.substr(offset, end - offset)); !utf8) {
      return input.locate(offset, utf8.error());
    }
    for (const char separator : {',', ';', '\t'}) {
      Candidate candidate = read_candidate(text, offset, separator, wanted);
      if (candidate.is_better_than(best)) best = std::move(candidate);
    }
    offset = end;
  }
  if (auto names = check_names(best); !names) return input.locate(best.offset, names.error());
  return std::move(best.header);
}

std::optional<std::size_t> CsvHeader::column_of(const std::string& field) const {
  if (field.empty()) return std::nullopt;
  const auto exact = std::ranges::find(names, field);
  if (exact != names.end()) return exact - names.begin();
  return std::ranges::find(names, folded(field), folded) - names.begin();
}

std::wstring folded(const std::string& name) {
  static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = ::uselocale(unicode);
  std::wstring wide(name.size(), L'\0');
  const std::size_t size = std::mbstowcs(wide.data(), name.c_str(), wide.size());
  wide.resize(std::min(size, wide.size()));
  for (wchar_t& letter : wide) letter = static_cast<wchar_t>(std::towupper(letter));
  ::uselocale(previous);
  return wide;
}

}  // namespace stela
