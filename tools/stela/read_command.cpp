#include "base/errors.hpp"
#include "base/json_parser.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"
#include "commands.hpp"
#include "operations/browse/export.hpp"
#include "signals.hpp"
#include "table.hpp"

namespace stela::cli {
namespace {

std::string payload_for_people(const EventView& event) {
  if (has_text_payload(event)) return std::string(event.data);
  return fmt::format("({} of {})", counted(event.data.size(), "byte"),
                     event.content_type.empty() ? "binary data" : event.content_type);
}

/// Prints events as CloudEvents or as a table.
class EventPrinter {
 public:
  EventPrinter(Invocation& call, const Store& store)
      : call_(call),
        export_(store),
        catalog_(store),
        table_(call.out, {{"POSITION", Table::Align::right, Colour::dim},
                          {"TIME", Table::Align::left, Colour::dim},
                          {"STREAM", Table::Align::left, Colour::cyan},
                          {"VERSION", Table::Align::right},
                          {"TYPE", Table::Align::left, Colour::yellow},
                          {"DATA"}}) {}

  bool operator()(const EventView& event) {
    printed_any_ = true;
    if (call_.json) {
      outcome_ = export_.append(call_.out.buffer(), event);
      return outcome_ && call_.out.end_line();
    }
    const Time time = std::chrono::floor<std::chrono::milliseconds>(event.time);
    return table_.add({fmt::format("{}", event.position), TimeText(time).str(),
                       stream_label(event.stream, event.context.tenant),
                       fmt::format("{}", event.version), std::string(event.type),
                       payload_for_people(catalog_.as_json(event).value_or(event))});
  }

  bool flush() { return table_.flush(); }
  bool printed_any() const { return printed_any_; }
  /// Why printing stopped, if the store is to blame.
  const Result<void>& outcome() const { return outcome_; }

 private:
  Invocation& call_;
  Export export_;
  schema::Catalog catalog_;
  Table table_;
  Result<void> outcome_;
  bool printed_any_ = false;
};

bool narrows(const ReadRequest& query) {
  return query.stream || query.from || query.since || query.until || !query.types.empty() ||
         !query.tags.empty() || !query.correlation.empty();
}

Result<void> print_by_id(const Store& store, const ReadCommand& command, EventPrinter& print) {
  if (narrows(command.query) || command.follow) {
    return make_error(ErrorCode::bad_input, "--id goes only with --source and --tenant");
  }
  const std::string tenant = command.query.tenant.value_or("");
  const auto event =
      STELA_TRY(store.find(command.id, {.tenant = tenant, .source = command.source}));
  if (!event) {
    return make_error(ErrorCode::not_found,
                      "no event has the id {}; one from elsewhere or of a tenant needs --source or "
                      "--tenant too",
                      excerpt(command.id));
  }
  print(*event);
  return print.outcome();
}

/// Without `--from`, a stream is shown from its first event that is left. A position that is asked
/// for may lie in a gap, which the store passes over.
Result<ReadRequest> allowing_for_removed(const Store& store, ReadRequest query) {
  if (query.stream && !query.from) {
    const auto read =
        store.read(*query.stream, {.limit = 1, .tenant = query.tenant}, [](const EventView&) {});
    if (!read && read.error().code == ErrorCode::removed) {
      tell(Colour::yellow, "note", read.error().message);
    }
    query.skip_removed = true;
  } else if (!query.stream && query.from.value_or(0) > 0 && *query.from <= store.position()) {
    bool is_there = false;
    STELA_TRY(store.read_all({.from = *query.from, .to = *query.from},
                             [&](const EventView&) { is_there = true; }));
    if (!is_there) {
      tell(Colour::yellow, "note", fmt::format("retention has removed position {}", *query.from));
    }
  }
  return query;
}

}  // namespace

Result<void> ReadCommand::run(Invocation& call) const {
  const Store store = STELA_TRY(call.open(OpenMode::read_only));
  EventPrinter print(call, store);
  if (!id.empty()) return print_by_id(store, *this, print);
  const ReadRequest wanted = STELA_TRY(allowing_for_removed(store, query));
  if (follow) {
    const std::stop_token stop = stop_on_signal(std::chrono::seconds(3));
    STELA_TRY(follow_events(
        store, wanted,
        [&](const EventView& event) { return print(event) && !stop.stop_requested(); },
        [&] { return print.flush() && !stop.stop_requested() && !stdout_is_abandoned(); }));
    return print.outcome();
  }
  STELA_TRY(read_events(store, wanted, print));
  if (!print.printed_any() && !call.json) tell("No events.");
  return print.outcome();
}

}  // namespace stela::cli
