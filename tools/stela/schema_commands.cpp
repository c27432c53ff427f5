#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "operations/groups/schema_addition.hpp"
#include "operations/json_object.hpp"
#include "schema/schema_text.hpp"
#include "table.hpp"

namespace stela::cli {
namespace {

using schema::Change;
using Changes = std::vector<Change>;

void print_json(Output& out, const Changes& changes) {
  std::string list;
  for (const Change& change : changes) {
    list += list.empty() ? "" : ",";
    list += JsonObject()
                .text("place", change.place)
                .text("change", change.what)
                .flag("risks_old_bytes", change.risks_old_bytes())
                .flag("breaks_old_code", change.breaks_old_code())
                .str();
  }
  out.line(
      JsonObject()
          .flag("compatible", std::ranges::none_of(changes, &Change::risks_old_bytes))
          .flag("old_code_reads_new_bytes", std::ranges::none_of(changes, &Change::breaks_old_code))
          .raw("changes", "[" + list + "]")
          .str());
}

/// Prints the changes that `selects` under `title`, and returns whether there were any.
template <class Selects>
bool print_section(Output& out, const Changes& changes, Selects selects, Colour colour,
                   std::string_view title) {
  auto selected = changes | std::views::filter(selects);
  if (selected.empty()) return false;
  out.line(out.paint(colour, title));
  for (const Change& change : selected) {
    out.line(
        fmt::format("  {}: {}", out.paint(Colour::cyan, change.place), printable(change.what)));
  }
  return true;
}

void print_text(Output& out, const Changes& changes) {
  const auto harmless = [](const Change& change) { return change.harm == schema::Harm::none; };
  print_section(out, changes, harmless, Colour::none, "Safe changes:");
  if (!print_section(out, changes, &Change::risks_old_bytes, Colour::red,
                     "New code would misread or refuse old bytes:")) {
    out.line(out.paint(Colour::green, "New code reads old bytes."));
  }
  if (!print_section(out, changes, &Change::breaks_old_code, Colour::yellow,
                     "Old code cannot read all new bytes:")) {
    out.line(out.paint(Colour::green, "Old code reads new bytes."));
  }
}

std::string_view wording_of(std::string_view outcome) {
  if (outcome == "unchanged") return "Already registered:";
  if (outcome == "added") return "Registered";
  return outcome == "revised" ? "Revised" : "Went back to an earlier revision of";
}

}  // namespace

Result<void> SchemaCheckCommand::run(Invocation& call) const {
  const auto before = STELA_TRY(schema::SchemaFile::read(old_file, include_folders));
  const auto after = STELA_TRY(schema::SchemaFile::read(new_file, include_folders));
  const Changes changes = STELA_TRY(compare_files(before, after));
  call.json ? print_json(call.out, changes) : print_text(call.out, changes);
  const auto risks = std::ranges::count_if(changes, &Change::risks_old_bytes);
  if (risks == 0) return {};
  return make_error(ErrorCode::incompatible,
                    "stored events are at risk from {}; keep what is stored as it is and add after "
                    "it, or give the event a new version and an upcaster",
                    counted(risks, "change"));
}

Result<void> SchemaAddCommand::run(Invocation& call) const {
  const auto source = STELA_TRY(schema::SchemaFile::read(file, include_folders));
  const auto registrations = STELA_TRY(registrations_in(source, choice));
  return call.perform("schema/add", arguments_of(registrations), [&](const Report& added) {
    call.out.line(fmt::format("{} {} version {}.", wording_of(added["outcome"].text()),
                              call.out.paint(Colour::yellow, added["type"].text()),
                              added["version"].number()));
  });
}

Result<void> SchemaListCommand::run(Invocation& call) {
  const Store store = STELA_TRY(call.open(OpenMode::read_only));
  const auto histories = STELA_TRY(schema::stored_histories(store));
  Table table(call.out, {{"TYPE", Table::Align::left, Colour::yellow},
                         {"VERSION", Table::Align::right},
                         {"REVISION", Table::Align::right},
                         {"TABLE"}});
  for (const schema::History& history : histories) {
    if (call.json) {
      call.out.line(json_of(history).str());
    } else {
      table.add({history.type, std::to_string(history.version),
                 fmt::format("{} of {}", history.current + 1, history.revisions.size()),
                 history.newest().root().name});
    }
  }
  if (histories.empty() && !call.json) tell("No schemas.");
  return {};
}

Result<void> SchemaShowCommand::run(Invocation& call) const {
  const Store store = STELA_TRY(call.open(OpenMode::read_only));
  const schema::History history = STELA_TRY(find_history(store, choice));
  const std::size_t count = history.revisions.size();
  const std::size_t shown = revision == 0 ? count : revision;
  if (shown > count) {
    return make_error(ErrorCode::not_found, "{} version {} has only {}", history.type,
                      history.version, counted(count, "revision"));
  }
  const std::string text = to_fbs(history.revisions[shown - 1]);
  call.out.line(call.json ? json_of(history).number("revision", shown).text("schema", text).str()
                          : fmt::format("// {} version {}, revision {} of {}\n\n{}",
                                        printable(history.type), history.version, shown, count,
                                        trimmed(text)));
  return {};
}

}  // namespace stela::cli
