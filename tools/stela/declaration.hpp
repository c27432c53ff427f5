#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "invocation.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

// How commands declare their arguments. Only command_line.cpp includes CLI11, which is slow to
// compile.
namespace stela::cli {

struct Help {
  const char* name;
  const char* summary;
  /// Printed below the options.
  const char* examples;
};

/// To a store.
enum class Access { none, reads, writes };

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required(bool is_required = true);
  Option excludes(Option other);
  Option needs(Option other);
  /// It may be given several times.
  Option repeated();
  /// A positional argument that takes all that remain.
  Option takes_the_rest();

 private:
  CLI::Option* option_;
};

/// The program, a group of commands or one command.
class Syntax {
 public:
  using Run = std::function<Result<void>(Invocation&)>;

  /// The parse so far: the shared arguments, and the command once it is known.
  struct Parse {
    Invocation& call;
    Run chosen{};
  };

  Syntax(CLI::App& app, Parse& parse) : app_(&app), parse_(&parse) {}

  Syntax group(const Help& help);
  Syntax command(const Help& help, Access access, Run run);

  /// `usage` is a positional argument's name, or such as "--since TIME".
  Option option(const std::string& usage, const char* help,
                std::function<Result<void>(const std::string&)> take);
  Option flag(const std::string& name, const char* help, std::function<void()> take);

  /// Such as "since" for "--since TIME", and "stream" for "STREAM".
  static std::string parameter_of(const std::string& usage);

 private:
  CLI::App* app_;
  Parse* parse_;
};

/// Declares the arguments of one command, each with the field that it fills.
template <class Command>
class Declaration {
 public:
  Declaration(Syntax parent, const Help& help, Access access)
      : syntax_(parent.command(
            help, access, [command = command_](Invocation& call) { return command->run(call); })) {}

  Command* operator->() { return command_.get(); }

  template <class Field, class Kind>
  Option value(const std::string& usage, Field& field, Kind kind, const char* help) {
    return syntax_.option(usage, help, [&field, kind](const std::string& text) -> Result<void> {
      field = STELA_TRY(kind(text));
      return {};
    });
  }

  template <class Item, class Kind>
  Option values(const std::string& usage, std::vector<Item>& list, Kind kind, const char* help) {
    const auto take = [&list, kind](const std::string& text) -> Result<void> {
      list.push_back(STELA_TRY(kind(text)));
      return {};
    };
    return syntax_.option(usage, help, take).repeated();
  }

  Option flag(const std::string& name, bool& field, const char* help) {
    return syntax_.flag(name, help, [&field] { field = true; });
  }

  /// Checks a value, and adds it to the command's `arguments` under its `parameter_of`.
  template <class Kind>
  Option pass(const std::string& usage, Kind kind, const char* help) {
    const auto take = [usage, kind, command = command_](const std::string& text) -> Result<void> {
      STELA_TRY(kind(text));
      command->arguments.add(Syntax::parameter_of(usage), text);
      return {};
    };
    return syntax_.option(usage, help, take);
  }

  Option pass_flag(const std::string& name, const char* help) {
    return syntax_.flag(name, help, [name, command = command_] {
      command->arguments.add(Syntax::parameter_of(name), "true");
    });
  }

  Syntax& syntax() { return syntax_; }

 private:
  std::shared_ptr<Command> command_ = std::make_shared<Command>();
  Syntax syntax_;
};

/// Declares every command.
void declare_commands(Syntax program);

// Each is in the file of its commands.
void declare_backups(Syntax program);
void declare_metrics(Syntax program);
void declare_outbox(Syntax program);
void declare_removal(Syntax program);
void declare_run(Syntax program);
void declare_serve(Syntax program);
void declare_status(Syntax program);

}  // namespace stela::cli
