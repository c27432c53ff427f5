#include <unistd.h>

#include "base/errors.hpp"
#include "base/read_start.hpp"
#include "commands.hpp"
#include "operations/groups/append.hpp"
#include "operations/import/import.hpp"
#include "operations/import/piece_sender.hpp"
#include "operations/reports.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"

namespace stela::cli {
namespace {

Result<std::string> read_payload_from_stdin() {
  std::optional<std::string> data = read_start(STDIN_FILENO, limits::payload_bytes);
  if (!data) return errno_error("cannot read standard input");
  if (data->size() <= limits::payload_bytes) return *std::move(data);
  return make_error(ErrorCode::limit_exceeded, "the payload has more bytes than the limit of {}",
                    limits::payload_bytes);
}

std::string describe(const ImportSummary& summary) {
  std::string text = fmt::format("Imported {}.", counted(summary.imported, "event"));
  if (summary.already_stored != 0) {
    text += fmt::format(" Skipped {} already stored.", grouped(summary.already_stored));
  }
  if (summary.duplicates != 0) {
    text += fmt::format(" Skipped {} in the input.", counted(summary.duplicates, "duplicate"));
  }
  return text;
}

}  // namespace

Result<void> AppendCommand::run(Invocation& call) const {
  Arguments complete = arguments;
  if (data) complete.add("data", *data == "-" ? STELA_TRY(read_payload_from_stdin()) : *data);
  // Bad input should not leave a new store behind.
  const std::string stream = STELA_TRY(event_in(complete)).stream;
  return call.perform("append", complete, [&](const Report& appended) {
    call.out.line(fmt::format("{} {} at version {}, position {}.",
                              appended["repeated"] ? "Already in" : "Appended to",
                              call.out.paint(Colour::cyan, stream), appended["version"].number(),
                              appended["position"].number()));
  });
}

Result<void> ImportCommand::run(Invocation& call) const {
  ProgressBar bar;
  std::stop_token stop;
  const StageProgress progress = [&](std::string_view stage, double fraction) {
    bar.show(stage, fraction);
    return !stop.stop_requested();
  };
  Import checked = STELA_TRY(Import::check(file, options, progress));
  const std::optional<Store> own = STELA_TRY(call.open_unless_served(OpenMode::create));
  const Store store = own ? *own : STELA_TRY(call.open(OpenMode::read_only));
  PieceSender sender(
      [&](const Arguments& piece) { return call.perform("import/piece", piece, {}); });
  stop = stop_on_signal();
  const ImportSummary summary =
      STELA_TRY(own ? std::move(checked).commit_to(store, progress)
                    : std::move(checked).commit_through(store, sender, progress));
  call.out.line(call.json ? to_json(summary) : describe(summary));
  return store.close();
}

Result<void> CompactCommand::run(Invocation& call) {
  return call.perform("compact", {}, [&](const Report& done) {
    call.out.line(fmt::format("Compacted {}.", counted(done["events"].number(), "event")));
  });
}

}  // namespace stela::cli
