#include "completion.hpp"

#include <absl/strings/str_replace.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "operations/wording.hpp"

namespace stela::cli {
namespace {

using Words = std::vector<Outline::Word>;

// Each script follows the words before the cursor down to a command, and offers that one's words.

constexpr std::string_view bash = R"script(_stela_words() {
  case $1 in
@CASES@  esac
}

_stela() {
  local at=stela word commands options current=${COMP_WORDS[COMP_CWORD]}
  _stela_words "$at"
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ " ${commands[*]} " == *" $word "* ]]; then at+=" $word"; _stela_words "$at"; fi
  done
  if [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${options[*]}" -- "$current")
  else
    mapfile -t COMPREPLY < <(compgen -W "${commands[*]}" -- "$current")
  fi
}

complete -o default -F _stela stela)script";

constexpr std::string_view zsh = R"script(#compdef stela

_stela_words() {
  case $1 in
@CASES@  esac
}

_stela() {
  local at=stela word
  local -a verbs flags
  _stela_words $at
  for word in ${words[2,CURRENT-1]}; do
    if (( ${${verbs[@]%%:*}[(Ie)$word]} )); then at+=" $word"; _stela_words $at; fi
  done
  if [[ $PREFIX == -* ]]; then
    _describe option flags
  elif (( $#verbs )); then
    _describe command verbs
  else
    _files
  fi
}

if [[ $funcstack[1] == _stela ]]; then _stela; else compdef _stela stela; fi)script";

constexpr std::string_view fish = R"script(function __stela_at
  set -l at stela
  for word in (commandline -opc)[2..-1]
    contains -- "$at $word" @PATHS@; and set at "$at $word"
  end
  test "$at" = "$argv"
end

@CASES@)script";

std::string listed(const Words& words, bool with_help) {
  std::string list;
  for (const auto& word : words) {
    list +=
        (list.empty() ? "" : " ") + shell_word(with_help ? word.name + ':' + word.help : word.name);
  }
  return list;
}

std::string bash_case(const Outline& outline) {
  return fmt::format("    {}) commands=({}) options=({}) ;;\n", shell_word(outline.path),
                     listed(outline.commands, false), listed(outline.options, false));
}

std::string zsh_case(const Outline& outline) {
  return fmt::format("    {}) verbs=({}) flags=({}) ;;\n", shell_word(outline.path),
                     listed(outline.commands, true), listed(outline.options, true));
}

std::string fish_case(const Outline& outline) {
  const std::string start = fmt::format("complete -c stela -n '__stela_at {}'", outline.path);
  std::string lines;
  for (const auto& command : outline.commands) {
    lines += fmt::format("{} -f -a {} -d {}\n", start, command.name, shell_word(command.help));
  }
  for (const auto& option : outline.options) {
    lines += fmt::format("{} -l {}{} -d {}\n", start, option.name.substr(2),
                         option.value.empty() ? "" : " -r", shell_word(option.help));
  }
  return lines;
}

}  // namespace

Result<std::string> completion_script(std::string_view shell, std::span<const Outline> outlines) {
  const auto fill = [&](std::string_view script, std::string (*case_of)(const Outline&)) {
    std::string cases;
    std::string paths;
    for (const Outline& outline : outlines) {
      cases += case_of(outline);
      paths += (paths.empty() ? "" : " ") + shell_word(outline.path);
    }
    return absl::StrReplaceAll(std::string(script), {{"@CASES@", cases}, {"@PATHS@", paths}});
  };
  if (shell == "bash") return fill(bash, bash_case);
  if (shell == "zsh") return fill(zsh, zsh_case);
  if (shell == "fish") return fill(fish, fish_case);
  return make_error(ErrorCode::bad_input, "{} is not bash, zsh or fish", excerpt(shell));
}

}  // namespace stela::cli
