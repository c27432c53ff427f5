#include <unistd.h>

#include "base/errors.hpp"
#include "commands.hpp"
#include "operations/append.hpp"
#include "operations/import/import.hpp"
#include "operations/json_object.hpp"
#include "operations/reports.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"

namespace stela::cli {
namespace {

Result<std::string> read_payload_from_stdin() {
  std::string data;
  std::array<char, 64 << 10> chunk;
  while (const ssize_t size = ::read(STDIN_FILENO, chunk.data(), chunk.size())) {
    if (size < 0) return errno_error("cannot read standard input");
    data.append(chunk.data(), size);
    if (data.size() > limits::payload_bytes) {
      return make_error(ErrorCode::limit_exceeded,
                        "the payload has more bytes than the limit of {}", limits::payload_bytes);
    }
  }
  return data;
}

std::string describe(const ImportSummary& summary) {
  std::string text = fmt::format("Imported {}.", counted(summary.imported, "event"));
  if (summary.already_stored != 0) {
    text += fmt::format(" Skipped {} already stored.", grouped(summary.already_stored));
  }
  if (summary.repeated != 0) {
    text += fmt::format(" Skipped {} repeated in the input.", grouped(summary.repeated));
  }
  return text;
}

}  // namespace

Result<void> AppendCommand::run(Invocation& call) const {
  IncomingEvent typed = incoming;
  if (data) typed.event.data = *data == "-" ? STELA_TRY(read_payload_from_stdin()) : *data;
  const IncomingEvent prepared =
      STELA_TRY(prepare_append(std::move(typed), attributes, data.has_value()));
  const Store store = STELA_TRY(call.open(OpenMode::create));
  const std::string& stream = prepared.stream;
  const Event event = STELA_TRY(fit_to_schema(store, prepared.event));
  const Appended appended =
      STELA_TRY(store.append(stream, expect, event, {.context = prepared.context}));
  call.out.line(call.json ? to_json(appended)
                          : fmt::format("{} {} at version {}, position {}.",
                                        appended.repeated ? "Already in" : "Appended to",
                                        call.out.paint(Colour::cyan, stream), appended.version,
                                        appended.position));
  return store.close();
}

Result<void> ImportCommand::run(Invocation& call) const {
  ProgressBar bar;
  std::stop_token stop;
  const Progress progress = [&](std::string_view stage, double fraction) {
    bar.show(stage, fraction);
    return !stop.stop_requested();
  };
  Import checked = STELA_TRY(Import::check(file, options, progress));
  const Store store = STELA_TRY(call.open(OpenMode::create));
  stop = stop_on_signal();
  const ImportSummary summary = STELA_TRY(std::move(checked).commit_to(store, progress));
  call.out.line(call.json ? to_json(summary) : describe(summary));
  return store.close();
}

Result<void> CompactCommand::run(Invocation& call) {
  const Store store = STELA_TRY(call.open(OpenMode::existing));
  STELA_TRY(store.compact());
  STELA_TRY(store.close());
  const std::uint64_t events = store.position().value;
  call.out.line(call.json ? JsonObject().number("events", events).str()
                          : fmt::format("Compacted {}.", counted(events, "event")));
  return {};
}

}  // namespace stela::cli
