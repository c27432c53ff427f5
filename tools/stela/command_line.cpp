#include "command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/text.hpp"
#include "completion.hpp"
#include "declaration.hpp"
#include "help.hpp"
#include "manual.hpp"
#include "operations/json_object.hpp"

namespace stela::cli {
namespace {

constexpr Help manual_help{"manual", "Print the manual page", R"(Example:
  stela manual | man -l -)"};

/// Such as "stela outbox skip", as far as the arguments were understood.
std::string command_path(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return app.get_name() + (chosen.empty() ? "" : " " + command_path(*chosen.front()));
}

std::string name_of(const std::string& usage) { return usage.substr(0, usage.find(' ')); }

void outline(const CLI::App& app, const std::string& path, std::vector<Outline>& outlines) {
  Outline own{.path = path, .summary = app.get_description(), .examples = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    Outline::Word word{.name = option->get_name(),
                       .help = option->get_description(),
                       .is_required = option->get_required()};
    if (option->get_items_expected_max() != 0) word.value = option->get_type_name();
    if (!option->get_snames().empty()) word.short_name = '-' + option->get_snames().front();
    (option->nonpositional() ? own.options : own.arguments).push_back(std::move(word));
  }
  const auto commands = app.get_subcommands({});
  for (const CLI::App* command : commands) {
    own.commands.push_back({command->get_name(), command->get_description()});
  }
  outlines.push_back(std::move(own));
  for (const CLI::App* command : commands) {
    outline(*command, path + ' ' + command->get_name(), outlines);
  }
}

std::vector<Outline> outlines_of(const CLI::App& app) {
  std::vector<Outline> outlines;
  outline(app, app.get_name(), outlines);
  return outlines;
}

void declare_manual(Syntax program, const CLI::App& app) {
  program.command(manual_help, Access::none, [&app](Invocation& call) -> Result<void> {
    const std::string page = manual_page(outlines_of(app));
    call.out.line(call.json ? JsonObject().text("page", page).str() : page);
    return {};
  });
}

void declare_completion(Syntax program, const CLI::App& app) {
  const auto shell = std::make_shared<std::string>();
  const auto print = [shell, &app](Invocation& call) -> Result<void> {
    const std::string script = STELA_TRY(completion_script(*shell, outlines_of(app)));
    call.out.line(call.json ? JsonObject().text("script", script).str() : script);
    return {};
  };
  const auto take = [shell](const std::string& text) -> Result<void> {
    *shell = text;
    return {};
  };
  program.command(help::completion, Access::none, print)
      .option("SHELL", "bash, zsh or fish", take)
      .required();
}

}  // namespace

Option Option::required(bool is_required) { return Option(option_->required(is_required)); }
Option Option::excludes(Option other) { return Option(option_->excludes(other.option_)); }
Option Option::needs(Option other) { return Option(option_->needs(other.option_)); }
Option Option::repeated() { return Option(option_->take_all()); }
Option Option::takes_the_rest() {
  return Option(option_->take_all()->expected(0, -1)->allow_extra_args());
}

Syntax Syntax::group(const Help& help) {
  CLI::App& app = *app_->add_subcommand(help.name, help.summary);
  app.footer(help.examples)->require_subcommand(0, 1);
  return {app, *parse_};
}

Syntax Syntax::command(const Help& help, Access access, Run run) {
  Syntax command = group(help);
  command.app_->callback([parse = parse_, run = std::move(run)] { parse->chosen = run; });
  Invocation& call = parse_->call;
  command.app_->add_flag("--json", call.json, "Print JSON Lines");
  if (access == Access::none) return command;
  const auto take_store = [&call](const std::string& text) -> Result<void> {
    call.store_path = STELA_TRY(argument::name(text));
    return {};
  };
  command.option("STORE", "The store's folder", take_store).required();
  if (access == Access::reads) return command;
  command.option("--lock-timeout DURATION", "For another writer, or a silent service (10s)",
                 [&call](const std::string& text) -> Result<void> {
                   call.lock_timeout = STELA_TRY(argument::duration(text));
                   return {};
                 });
  return command;
}

Option Syntax::option(const std::string& usage, const char* help,
                      std::function<Result<void>(const std::string&)> take) {
  const std::string name = name_of(usage);
  const auto take_each = [name, take = std::move(take)](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      if (const auto taken = take(text); !taken) {
        throw CLI::ValidationError(name, taken.error().message);
      }
    }
    return true;
  };
  return Option(app_->add_option(name, CLI::callback_t(take_each), help)
                    ->type_name(std::string(trimmed(usage.substr(name.size())))));
}

Option Syntax::flag(const std::string& name, const char* help, std::function<void()> take) {
  return Option(app_->add_flag_callback(name, std::move(take), help));
}

std::string Syntax::parameter_of(const std::string& usage) {
  const std::string name = name_of(usage);
  const std::size_t dashes = name.rfind("--");
  return CLI::detail::to_lower(dashes == std::string::npos ? name : name.substr(dashes + 2));
}

Result<void> run_command_line(int argc, char** argv, Invocation& call) {
  CLI::App app(help::stela.summary, help::stela.name);
  app.set_version_flag("--version", "stela " STELA_VERSION);
  app.get_formatter()->column_width(26);
  app.get_formatter()->label("REQUIRED", "");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands")->footer(help::stela.examples)->require_subcommand(0, 1);
  app.add_flag("--json", call.json, "Print JSON Lines");
  Syntax::Parse parse{call};
  declare_commands({app, parse});
  declare_completion({app, parse}, app);
  declare_manual({app, parse}, app);
  std::string problem = "a command is missing";
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    call.out.line(trimmed(text.str()));
    return {};
  } catch (const CLI::ParseError& error) {
    problem = error.what();
    if (app.get_subcommands().empty() && !app.remaining().empty()) {
      problem = excerpt(app.remaining().front()) + " is not a command";
    }
    parse.chosen = nullptr;
  }
  if (parse.chosen) return parse.chosen(call);
  return make_error(ErrorCode::bad_input, "{}; see `{} --help`", problem, command_path(app));
}

}  // namespace stela::cli
