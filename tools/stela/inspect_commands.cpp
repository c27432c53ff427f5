#include "base/errors.hpp"
#include "commands.hpp"
#include "operations/json_object.hpp"
#include "operations/reports.hpp"
#include "progress_bar.hpp"
#include "table.hpp"

namespace stela::cli {

Result<void> StreamsCommand::run(Invocation& call) const {
  const Store store = STELA_TRY(call.open(OpenMode::read_only));
  using enum Table::Align;
  Table table(call.out, {{"STREAM", left, Colour::cyan},
                         {"VERSION", right},
                         {"POSITION", right},
                         {"LAST COMMIT", left, Colour::dim}});
  return store.streams(selection, [&](const StreamView& stream) {
    if (call.json) return call.out.line(to_json(stream));
    return table.add({stream_label(stream.name, stream.tenant), fmt::format("{}", stream.version),
                      fmt::format("{}", stream.position), to_the_second(stream.commit_time)});
  });
}

Result<void> VerifyCommand::run(Invocation& call) {
  ProgressBar bar;
  const auto check = [&]() -> Result<Verified> {
    const Store store = STELA_TRY(call.open(OpenMode::read_only));
    return store.verify(
        [&](std::string_view stage, double fraction) { bar.show(stage, fraction); });
  };
  const Result<Verified> checked = check();
  if (call.json && !checked && checked.error().code == ErrorCode::damaged) {
    call.out.line(JsonObject().flag("ok", false).text("error", checked.error().message).str());
  }
  const Verified verified = STELA_TRY(checked);
  call.out.line(call.json ? to_json(verified)
                          : fmt::format("{} {} in {}.", call.out.paint(Colour::green, "Intact:"),
                                        counted(verified.events, "event"),
                                        counted(verified.streams, "stream")));
  return {};
}

}  // namespace stela::cli
