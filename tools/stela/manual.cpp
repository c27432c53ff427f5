#include "manual.hpp"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

namespace stela::cli {
namespace {

using Word = Outline::Word;

/// Otherwise roff would act on backslashes, and print quotes and dashes that no shell takes.
std::string escaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\e"},
                                    {"-", "\\-"},
                                    {"'", "\\(aq"},
                                    {"`", "\\(ga"},
                                    {"~", "\\(ti"},
                                    {"^", "\\(ha"}});
}

/// A line that is no request, even if it starts with a dot.
std::string line(const std::string& text) { return "\\&" + escaped(text) + '\n'; }

std::string bold(const std::string& text) { return "\\fB" + escaped(text) + "\\fR"; }
std::string italic(const std::string& text) { return "\\fI" + escaped(text) + "\\fR"; }

std::string usage_of(const Word& option) {
  return bold(option.name) + (option.value.empty() ? "" : ' ' + italic(option.value));
}

std::string synopsis(const Outline& outline) {
  std::string text = bold(outline.path);
  if (!outline.commands.empty()) text += ' ' + italic("COMMAND");
  for (const Word& argument : outline.arguments) {
    text += argument.is_required ? ' ' + italic(argument.name) : " [" + italic(argument.name) + ']';
  }
  for (const Word& option : outline.options) {
    if (option.is_required) text += ' ' + usage_of(option);
  }
  return text + " [" + italic("OPTION") + "]...\n";
}

/// The arguments, and the options but for those `shared` by all commands.
std::string entries(const Outline& outline, std::span<const Word> shared) {
  std::string text;
  for (const Word& argument : outline.arguments) {
    text += ".TP\n" + italic(argument.name) + '\n' + line(argument.help);
  }
  for (const Word& option : outline.options) {
    const auto is_same = [&](const Word& other) {
      return other.name == option.name && other.help == option.help;
    };
    if (std::ranges::any_of(shared, is_same)) continue;
    text += ".TP\n" + (option.short_name.empty() ? "" : bold(option.short_name) + ", ");
    text += usage_of(option) + '\n' + line(option.help);
  }
  return text;
}

/// Indented lines are kept as they are, and the others are filled.
std::string examples(const Outline& outline) {
  std::string text = ".PP\n";
  const std::vector<std::string> rows = absl::StrSplit(outline.examples, '\n');
  for (const std::string& row : rows) {
    if (row.empty()) {
      text += ".PP\n";
    } else {
      text += row.starts_with(' ') ? ".EX\n" + line(row) + ".EE\n" : line(row);
    }
  }
  return text;
}

}  // namespace

std::string manual_page(std::span<const Outline> outlines) {
  const Outline& program = outlines.front();
  std::string page = fmt::format(
      ".TH STELA 1 \"\" \"stela {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nstela \\- {}\n.SH SYNOPSIS\n{}.SH DESCRIPTION\n{}{}.SH COMMANDS\n",
      STELA_VERSION, escaped(program.summary), synopsis(program), entries(program, {}),
      examples(program));
  for (const Outline& command : outlines.subspan(1)) {
    page += fmt::format(".SS {}\n{}.PP\n{}{}{}", escaped(command.path), line(command.summary + '.'),
                        synopsis(command), entries(command, program.options), examples(command));
  }
  page.pop_back();
  return page;
}

}  // namespace stela::cli
