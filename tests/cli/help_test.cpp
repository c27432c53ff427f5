#include <iterator>

#include "cli/cli.hpp"

using namespace stela::testing;

namespace {

Texts words_of(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

/// The first word of each entry under a heading of a help text.
Texts listed_under(const std::string& help, const std::string& heading) {
  const std::size_t start = help.find('\n' + heading + '\n');
  if (start == std::string::npos) return {};
  Texts names;
  std::istringstream lines(help.substr(start + heading.size() + 2));
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line.size() > 2 && line[2] != ' ') names.push_back(words_of(line).front());
  }
  return names;
}

/// What bash offers for the end of `line`.
Texts offered(const std::string& line) {
  const std::string script = R"bash(
    source <("$0" completion bash)
    read -ra COMP_WORDS <<<"$1"
    [[ $1 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    $(complete -p stela | grep -o _stela)
    echo "${COMPREPLY[@]}")bash";
  const Finished finished = Process({"bash", "-c", script, program("stela"), line}).wait();
  REQUIRE(finished.err.empty());
  return words_of(finished.out);
}

/// Returns how many commands it has checked.
int check_help(const std::string& path) {
  INFO(path);
  Texts arguments = words_of(path + " --help");
  arguments.erase(arguments.begin());
  const std::string help = output_of(arguments);
  const std::size_t examples = help.find("\nExample");
  REQUIRE(examples != std::string::npos);
  CHECK_THAT(help.substr(examples), Catch::Contains(path + ' '));

  const Texts options = offered(path + " --");
  CHECK(options.size() == listed_under(help, "Options:").size());
  const Texts commands = listed_under(help, "Commands:");
  CHECK(offered(path + ' ') == commands);
  int checked = 1;
  const std::string before = path + ' ';
  for (const std::string& command : commands) checked += check_help(before + command);
  return checked;
}

}  // namespace

TEST_CASE("every command has examples in its help, and is completed") {
  CHECK(check_help("stela") > 25);
}

TEST_CASE("completion follows the words that were typed") {
  CHECK(offered("stela --json outbox re") == Texts{"redrive", "resume", "retarget", "remove"});
  CHECK(offered("stela read status --ba") == Texts{"--backward"});
  CHECK(run({"completion", "csh"}).status == 2);
}
