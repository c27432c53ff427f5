#include "schema/schema_file.hpp"

#include <filesystem>
#include <map>
#include <memory>

#include <flatbuffers/idl.h>
#include <flatbuffers/util.h>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/read_start.hpp"
#include "base/text.hpp"

namespace stela::schema {
namespace {

Result<std::string> read_text(const std::string& path) {
  const std::optional<std::string> text = read_start(path, max_schema_bytes);
  if (!text) return Error{ErrorCode::bad_input, errno_error("cannot read " + path).message};
  if (text->size() > max_schema_bytes) {
    return make_error(ErrorCode::limit_exceeded, "{} has more bytes than the limit of {}", path,
                      max_schema_bytes);
  }
  // The parser would take a zero byte for the end.
  if (text->find('\0') != std::string::npos) {
    return make_error(ErrorCode::bad_input, "{} is not UTF-8 text", path);
  }
  return *text;
}

/// Why an included file could not be read, which the parser would not say.
thread_local std::optional<Error> include_error;

bool read_included(const char* path, bool /*binary*/, std::string* text) {
  Result<std::string> read = read_text(path);
  if (read) *text = *read;
  if (!read) include_error = read.error();
  return read.has_value();
}

std::string name_of(const flatbuffers::Definition& definition) {
  return definition.defined_namespace->GetFullyQualifiedName(definition.name);
}

/// A binary schema has a signed default, and the parser writes 0 for one that does not fit.
void wrap_large_defaults(const flatbuffers::StructDef& table) {
  for (flatbuffers::FieldDef* field : table.fields.vec) {
    std::uint64_t number = 0;
    if (field->value.type.base_type == flatbuffers::BASE_TYPE_ULONG &&
        flatbuffers::StringToNumber(field->value.constant.c_str(), &number)) {
      field->value.constant = std::to_string(static_cast<std::int64_t>(number));
    }
  }
}

Result<void> note_event(const flatbuffers::StructDef& table, std::vector<DeclaredEvent>& events) {
  const flatbuffers::Value* type = table.attributes.Lookup("stored_as");
  if (type == nullptr) return {};
  const flatbuffers::Value* version = table.attributes.Lookup("version");
  const std::uint32_t number =
      version == nullptr ? 0 : parse_number<std::uint32_t>(version->constant).value_or(0);
  if (table.fixed || type->type.base_type != flatbuffers::BASE_TYPE_STRING || number == 0) {
    return make_error(ErrorCode::bad_input,
                      "an event is a table with a name and a version from 1 up, such as "
                      "(stored_as: \"{}\", version: 1)",
                      table.name);
  }
  STELA_TRY(check_name("stored name", type->constant));
  for (const DeclaredEvent& other : events) {
    if (other.type == type->constant && other.version == number) {
      return make_error(ErrorCode::bad_input, "{} is stored as {} version {} too", other.table,
                        other.type, number);
    }
  }
  events.push_back({type->constant, number, name_of(table), table.generated});
  return {};
}

Result<std::unique_ptr<flatbuffers::Parser>> parse(const std::string& path,
                                                   std::vector<const char*> folders) {
  const std::string text = STELA_TRY(read_text(path));
  folders.push_back(nullptr);
  flatbuffers::IDLOptions options;
  // The parser allows a feature only if the language that it is to generate has it.
  options.lang_to_generate = flatbuffers::IDLOptions::kCpp;
  options.binary_schema_builtins = true;
  options.no_warnings = true;
  auto parser = std::make_unique<flatbuffers::Parser>(options);
  // The setting is the process's, but only Stela's own programs read schema files.
  [[maybe_unused]] static const auto unlimited = flatbuffers::SetLoadFileFunction(read_included);
  include_error.reset();
  if (!parser->Parse(text.c_str(), folders.data(), path.c_str())) {
    if (include_error) return located(path, *include_error);
    return Error{ErrorCode::bad_input, std::string(trimmed(parser->error_))};
  }
  return parser;
}

/// The parser forgets the identifiers of included files, so those with events are parsed alone.
Result<void> note_identifiers(const flatbuffers::Parser& parser,
                              const std::vector<const char*>& folders,
                              std::vector<DeclaredEvent>& events) {
  std::map<std::string, std::string> identifiers;
  for (DeclaredEvent& event : events) {
    if (!event.included) {
      event.file_identifier = parser.file_identifier_;
      continue;
    }
    const std::string& path = parser.structs_.Lookup(event.table)->file;
    const auto [entry, is_new] = identifiers.try_emplace(path);
    if (is_new) entry->second = STELA_TRY(parse(path, folders))->file_identifier_;
    event.file_identifier = entry->second;
  }
  return {};
}

}  // namespace

Result<SchemaFile> SchemaFile::read(const std::string& path,
                                    const std::vector<std::string>& include_folders) {
  const std::string own_folder = std::filesystem::path(path).parent_path();
  std::vector<const char*> folders{own_folder.c_str()};
  for (const std::string& folder : include_folders) folders.push_back(folder.c_str());
  const auto parsed = STELA_TRY(parse(path, folders));
  flatbuffers::Parser& parser = *parsed;

  SchemaFile file{.path = path};
  if (parser.root_struct_def_ != nullptr) file.root_type = name_of(*parser.root_struct_def_);
  for (const auto* enumeration : parser.enums_.vec) file.names.push_back(name_of(*enumeration));
  for (const flatbuffers::StructDef* table : parser.structs_.vec) {
    file.names.push_back(name_of(*table));
    wrap_large_defaults(*table);
    if (const auto noted = note_event(*table, file.events); !noted) {
      return located(path + ": " + table->name, noted.error());
    }
  }
  STELA_TRY(note_identifiers(parser, folders, file.events));
  // Otherwise a default of -0.0 is left out, as equal to 0.0.
  parser.builder_.ForceDefaults(true);
  parser.Serialize();
  file.binary.assign(reinterpret_cast<const char*>(parser.builder_.GetBufferPointer()),
                     parser.builder_.GetSize());
  return file;
}

Result<Layout> SchemaFile::layout_of(std::string_view table) const {
  auto layout = decode_schema(binary, table);
  if (!layout) return located(path, layout.error());
  for (const DeclaredEvent& event : events) {
    if (event.table == layout->root().name) layout->file_identifier = event.file_identifier;
  }
  return layout;
}

}  // namespace stela::schema
