#include "operations/json_object.hpp"
#include "operations/operation.hpp"
#include "operations/reports.hpp"

namespace stela {
namespace {

constexpr const char* default_name = "default";

std::string name_in(const Call& call) { return call.arguments.text("name").value_or(default_name); }

Result<Outbox> outbox_of(const Call& call) { return find_outbox(call.store, name_in(call)); }

Result<std::vector<Position>> positions_in(const Call& call) {
  const auto numbers = STELA_TRY(call.arguments.all("position", argument::number));
  return std::vector<Position>(numbers.begin(), numbers.end());
}

Result<void> report_count(const Call& call, std::string_view verb,
                          const Result<std::uint64_t>& count) {
  call.report(JsonObject().text("name", name_in(call)).number(verb, STELA_TRY(count)).str());
  return {};
}

Result<void> report_done(const Call& call, std::string_view verb, Result<void> done) {
  if (done) call.report(JsonObject().text("name", name_in(call)).flag(verb, true).str());
  return done;
}

Result<void> list(const Call& call) {
  std::uint64_t left =
      STELA_TRY(call.arguments.get("limit", argument::number)).value_or(UINT64_MAX);
  const bool with_held = call.arguments.text("held") != "false";
  // Before the first relay has run, nothing can be stuck.
  if (name_in(call) == default_name && STELA_TRY(Outbox::names(call.store)).empty()) return {};
  return STELA_TRY(outbox_of(call)).list([&](const Publication& event) {
    if (!with_held && event.state == PublicationState::held) return true;
    return left-- != 0 && call.report(to_json(event));
  });
}

Result<void> show(const Call& call) {
  const Outbox outbox = STELA_TRY(outbox_of(call));
  for (const Position position : STELA_TRY(positions_in(call))) {
    if (!call.report(to_json(STELA_TRY(outbox.publication(position))))) break;
  }
  return {};
}

Result<void> redrive(const Call& call) {
  const std::vector<Position> positions = STELA_TRY(positions_in(call));
  const Outbox outbox = STELA_TRY(outbox_of(call));
  return report_count(call, "redriven",
                      positions.empty() ? outbox.redrive_all() : outbox.redrive(positions));
}

Result<void> skip(const Call& call) {
  const std::vector<Position> positions = STELA_TRY(positions_in(call));
  if (call.arguments.flag("all") != positions.empty()) {
    return make_error(ErrorCode::bad_input, "skip needs either positions or --all --yes");
  }
  const Outbox outbox = STELA_TRY(outbox_of(call));
  return report_count(call, "skipped",
                      positions.empty() ? outbox.skip_all() : outbox.skip(positions));
}

Result<void> pause(const Call& call) {
  return report_done(call, "paused", STELA_TRY(outbox_of(call)).pause());
}

Result<void> resume(const Call& call) {
  return report_done(call, "resumed", STELA_TRY(outbox_of(call)).resume());
}

// It takes no URL, which could hold a password, and a path that is relative to another process.
Result<void> retarget(const Call& call) {
  const Destination destination{.kind = call.arguments.text("transport").value_or(""),
                                .topic = call.arguments.text("topic").value_or("")};
  return report_done(call, "retargeted", STELA_TRY(outbox_of(call)).retarget(destination));
}

Result<void> remove(const Call& call) {
  call.progress("stopping", 0);  // which a hung transport makes long
  return report_done(call, "removed", STELA_TRY(outbox_of(call)).remove());
}

using enum Operation::Needs;

constexpr Operation operations[] = {
    {"outbox/list", reader, "name limit held", list},
    {"outbox/show", reader, "name position", show},
    {"outbox/redrive", writer, "name position", redrive},
    {"outbox/skip", writer, "name position all", skip},
    {"outbox/pause", writer, "name", pause},
    {"outbox/resume", writer, "name", resume},
    {"outbox/retarget", writer, "name transport topic", retarget},
    {"outbox/remove", writer, "name", remove},
};

}  // namespace

Operations outbox_operations() { return operations; }

}  // namespace stela
