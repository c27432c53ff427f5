#include <absl/strings/str_split.h>

#include <stela/operations/config.hpp>

#include "declaration.hpp"
#include "operations/json_object.hpp"
#include "operations/wording.hpp"
#include "signals.hpp"

namespace stela::cli {
namespace {

constexpr Help run_help{"run", "Run the relays and followers that a TOML file describes",
                        R"(Examples:
  stela run orders.db stela.toml
  stela run orders.db stela.toml --check
  stela run orders.db service.toml --check --handler ship   # the file of a program with consumers)"};

/// Gives each of several mistakes a line of its own.
Error itemised(Error error) {
  const std::vector<std::string> lines = absl::StrSplit(error.message, '\n');
  if (lines.size() == 1) return error;
  for (const std::string& line : lines) tell(line);
  return {error.code, "the configuration has " + counted(lines.size(), "mistake")};
}

void summarise(Invocation& call, const Config& config) {
  if (call.json) {
    call.out.line(JsonObject()
                      .number("relays", config.relays.size())
                      .number("consumers", config.consumers.size())
                      .number("followers", config.followers.size())
                      .str());
  } else {
    call.out.line(fmt::format("No mistakes: {}, {} and {}.", counted(config.relays.size(), "relay"),
                              counted(config.consumers.size(), "consumer"),
                              counted(config.followers.size(), "follower")));
  }
}

struct RunCommand {
  std::string file{};
  bool only_check = false;
  std::vector<std::string> handler_names{};

  Result<void> run(Invocation& call) const {
    std::vector<NamedHandler> stand_ins;
    stand_ins.reserve(handler_names.size());
    for (const std::string& name : handler_names)
      stand_ins.push_back({name, [](const EventView&) {}});
    Result<Config> config = Config::load(file, all_url_schemes(), stand_ins);
    if (!config) return itemised(config.error());
    Result<void> done = only_check ? check(call, *config) : serve(call, *std::move(config));
    return done ? done : itemised(done.error());
  }

  static Result<void> check(Invocation& call, const Config& config) {
    const Result<Store> store = call.open(OpenMode::read_only);
    if (store) {
      STELA_TRY(Services::check(*store, config));
    } else if (store.error().code == ErrorCode::not_found) {
      tell(Colour::yellow, "warning", store.error().message + "; only the file was checked");
    } else {
      return store.error();
    }
    summarise(call, config);
    return {};
  }

  static Result<void> serve(Invocation& call, Config config) {
    StoreOptions options = config.store;
    options.mode = config.followers.empty() ? OpenMode::existing : OpenMode::create;
    if (options.lock_timeout.count() == 0) options.lock_timeout = call.lock_timeout;
    const Store store = STELA_TRY(Store::open(call.store_path, std::move(options)));
    const std::stop_token stop = stop_on_signal();
    const std::string running =
        fmt::format("Running {} and {}.", counted(config.relays.size(), "relay"),
                    counted(config.followers.size(), "follower"));
    const Services services = STELA_TRY(Services::start(store, std::move(config)));
    tell(running);  // standard output may be a relay's
    {
      const std::stop_callback on_signal(stop, [&] { (void)services.stop(); });
      STELA_TRY(services.wait());
    }
    STELA_TRY(services.stop());
    return store.close();
  }
};

}  // namespace

void declare_run(Syntax program) {
  Declaration<RunCommand> run(program, run_help, Access::writes);
  run.value("CONFIG", run->file, argument::name, "A TOML file").required();
  const Option check = run.flag("--check", run->only_check, "List its mistakes, and start nothing");
  run.values("--handler NAME", run->handler_names, argument::name, "One that its program supplies")
      .needs(check);
}

}  // namespace stela::cli
