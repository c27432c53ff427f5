#include "declaration.hpp"
#include "operations/wording.hpp"

namespace stela::cli {
namespace {

constexpr Help erase_help{"erase", "Take personal data out of every file, for good", R"(Examples:
  stela erase shop.db customer-17 order-4 --yes
  stela erase shop.db --tag customer:17 --yes
  stela erase shop.db --tenant acme --all --yes

Without --yes it only counts. It rewrites the store's files, so name many streams at once.)"};

constexpr Help truncate_help{"truncate", "Remove streams' first events, for good", R"(Examples:
  stela truncate shop.db order-17 --before-version 100 --yes
  stela truncate shop.db --prefix cart- --committed-before 30d --yes
  stela truncate outbox.db --all --committed-before 1h --yes

Without --yes it only counts. What a relay, subscription or projection still needs is kept.)"};

constexpr Help delete_help{"delete", "Close a stream and remove its events, for good", R"(Examples:
  stela delete shop.db cart-17 --yes

Without --yes it only counts. Consumers and backups are not told; for personal data, use erase.)"};

constexpr Help close_help{"close", "Refuse further appends to a stream", R"(Examples:
  stela close shop.db ledger-2026)"};

constexpr Help reopen_help{"reopen", "Take appends to a closed stream again", R"(Examples:
  stela reopen shop.db ledger-2026)"};

void show_erased(Output& out, const Report& erased) {
  const std::uint64_t parked = erased["parked_messages"].number();
  out.line(fmt::format("{} {} in {}{}.", erased["dry_run"] ? "It would erase" : "Erased",
                       counted(erased["events"].number(), "event"),
                       counted(erased["streams"].number(), "stream"),
                       parked == 0 ? "" : ", and " + counted(parked, "parked message")));
  if (erased["dry_run"]) return;
  const auto show = [&](const char* list, Colour colour, const char* fate) {
    for (const Report& name : erased[list].items()) {
      out.line(out.paint(colour, fmt::format("The projection {} {}.", name.text(), fate)));
    }
  };
  show("rebuilt", Colour::none, "has been rebuilt");
  show("emptied", Colour::yellow, "is empty until it next starts");
  show("not_rebuilt", Colour::red,
       "may still hold the data: its rebuild failed, or would lose what retention has removed");
  if (const std::uint64_t unsearched = erased["unsearched"].number()) {
    out.line(out.paint(Colour::yellow,
                       fmt::format("Retention had removed {}, whose tags are unknown. If any had "
                                   "this one, erase its stream too, for the sake of its snapshots "
                                   "and consumers.",
                                   counted(unsearched, "event"))));
  }
  out.line("These remain:");
  for (const Report& kind : erased["remains"].items()) out.line("  " + printable(kind.text()));
}

void show_truncated(Output& out, const Report& truncated) {
  out.line(fmt::format("{} {}.", truncated["dry_run"] ? "It would remove" : "Removed",
                       counted(truncated["events"].number(), "event")));
  if (const std::uint64_t kept = truncated["kept"].number()) {
    out.line(out.paint(Colour::yellow,
                       fmt::format("Kept {} for {}; repeat this once that is done.",
                                   counted(kept, "event"), truncated["needed_by"].text())));
  }
}

void show_closing(Output& out, const Report& stream) {
  out.line(fmt::format("{} is {}.", out.paint(Colour::cyan, stream["stream"].text()),
                       stream["closed"] ? "closed" : "open"));
}

struct Removal {
  const char* operation = nullptr;
  void (*show)(Output&, const Report&) = nullptr;
  bool needs_yes = false;
  Arguments arguments{};

  Result<void> run(Invocation& call) const {
    STELA_TRY(
        call.perform(operation, arguments, [&](const Report& done) { show(call.out, done); }));
    if (!needs_yes || arguments.flag("yes")) return {};
    call.out.flush();
    return make_error(ErrorCode::bad_input,
                      "nothing was changed; this cannot be undone, so add --yes");
  }
};

Declaration<Removal> declare(Syntax program, const Help& help,
                             void (*show)(Output&, const Report&)) {
  Declaration<Removal> command(program, help, Access::writes);
  command->operation = help.name;
  command->show = show;
  command->needs_yes = show != show_closing;
  command.pass("--tenant NAME", argument::any_text, "The streams' tenant");
  if (command->needs_yes) command.pass_flag("--yes", "Do it");
  return command;
}

}  // namespace

void declare_removal(Syntax program) {
  auto erase = declare(program, erase_help, show_erased);
  erase.pass("STREAM", argument::name, "Every event of these streams").takes_the_rest();
  erase.pass("--tag TAG", argument::name, "The events with this tag");
  erase.pass_flag("--all", "All events and rows of --tenant");

  auto truncate = declare(program, truncate_help, show_truncated);
  truncate.pass("STREAM", argument::name, "One stream");
  truncate.pass("--prefix TEXT", argument::name, "The streams whose names start so").repeated();
  truncate.pass_flag("--all", "Every stream");
  truncate.pass("--committed-before TIME", argument::time_bound,
                "The events committed before this");
  truncate.pass("--before-version N", argument::number, "The events of STREAM below this version");

  for (auto command :
       {declare(program, delete_help, show_truncated), declare(program, close_help, show_closing),
        declare(program, reopen_help, show_closing)}) {
    command.pass("STREAM", argument::name, "The stream").required();
  }
}

}  // namespace stela::cli
