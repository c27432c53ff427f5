#include <stela/transport/url.hpp>

#include "declaration.hpp"
#include "help.hpp"
#include "table.hpp"

namespace stela::cli {
namespace {

struct Listing {
  std::string operation{};
  Arguments arguments{};

  Result<void> run(Invocation& call) const {
    using enum Table::Align;
    Table table(call.out, {{"POSITION", right},
                           {"STREAM", left, Colour::cyan},
                           {"VERSION", right},
                           {"STATE", left, Colour::yellow},
                           {"ATTEMPTS", right},
                           {"TIME", left, Colour::dim},
                           {"ERROR", left, Colour::red}});
    bool printed_any = false;
    STELA_TRY(call.perform(operation, arguments, [&](const Report& event) {
      printed_any = true;
      table.add({std::to_string(event["position"].number()),
                 stream_label(event["stream"].text(), event["tenant"].text()),
                 std::to_string(event["version"].number()), event["state"].text(),
                 grouped(event["attempts"].number()), event["time"].text(), event["error"].text()});
    }));
    if (!printed_any && !call.json) tell("No event is retrying, held or dead.");
    return {};
  }
};

struct Change {
  std::string operation{};
  Arguments arguments{};
  /// In the past tense, as the report has it.
  std::string_view verb{};
  bool counts_events = false;
  bool confirmed = false;
  std::string url{};

  Result<void> run(Invocation& call) const {
    if (arguments.flag("all") && !confirmed) {
      return make_error(ErrorCode::bad_input,
                        "skipped events are never published; to skip every dead letter, add --yes");
    }
    Arguments complete = arguments;
    if (!url.empty()) {
      const auto [kind, topic] = STELA_TRY(transport_for(url, all_url_schemes()))->destination();
      complete.add("transport", kind).add("topic", topic);
    }
    return call.perform(operation, complete, [&](const Report& done) {
      call.out.line(fmt::format("{}: {}{}.", call.out.paint(Colour::cyan, done["name"].text()),
                                counts_events ? counted(done[verb].number(), "event") + ' ' : "",
                                verb));
    });
  }
};

template <class Command>
Declaration<Command> declare(Syntax outbox, const Help& help, Access access) {
  Declaration<Command> command(outbox, help, access);
  command->operation = std::string("outbox/") + help.name;
  command.pass("--name NAME", argument::name, "The relay, subscription or inbox (default)");
  return command;
}

template <class Command>
Option declare_positions(Declaration<Command>& command) {
  return command.pass("POSITION", argument::number, "Of an event").takes_the_rest();
}

}  // namespace

void declare_outbox(Syntax program) {
  const Syntax outbox = program.group(help::outbox);
  declare<Listing>(outbox, help::outbox_list, Access::reads)
      .pass("--limit N", argument::number, "At most this many events");
  auto show = declare<Listing>(outbox, help::outbox_show, Access::reads);
  declare_positions(show).required();

  const auto change = [&](const Help& help, std::string_view verb) {
    auto command = declare<Change>(outbox, help, Access::writes);
    command->verb = verb;
    return command;
  };
  auto redrive = change(help::outbox_redrive, "redriven");
  auto skip = change(help::outbox_skip, "skipped");
  for (auto command : {redrive, skip}) {
    command->counts_events = true;
    declare_positions(command);
  }
  skip.pass_flag("--all", "Every dead letter");
  skip.flag("--yes", skip->confirmed, "Confirms --all");
  change(help::outbox_pause, "paused");
  change(help::outbox_resume, "resumed");
  auto retarget = change(help::outbox_retarget, "retargeted");
  retarget.value("--to URL", retarget->url, argument::name, "The new one (that of the next start)");
  change(help::outbox_remove, "removed");
}

}  // namespace stela::cli
