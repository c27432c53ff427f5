#include "declaration.hpp"

#ifdef STELA_WITH_ADMIN

#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include <stela/dashboard.hpp>

#include "operations/json_object.hpp"
#include "signals.hpp"
#include "transport/url.hpp"

namespace stela::cli {
namespace {

constexpr const char* token_variable = "STELA_DASHBOARD_TOKEN";

constexpr Help help{
    "serve", "Serve the dashboard, the HTTP API, metrics and health checks",
    R"(It prints the address to open, which holds a random token. To choose the token, set
STELA_DASHBOARD_TOKEN. It locks the store only to make a change while no service runs, so a
service can start at any time.

Examples:
  stela serve orders.db
  stela serve orders.db --listen 127.0.0.1:8080 --read-only)"};

Result<Endpoint> listening_address(const std::string& text) {
  const bool any_port = text.ends_with(":0");
  const auto places = STELA_TRY(parse_endpoints(text.substr(0, text.size() - (any_port ? 2 : 0))));
  if (places.size() == 1 && (places.front().port == 0) == any_port) return places.front();
  return make_error(ErrorCode::bad_input, "give one HOST:PORT, such as 127.0.0.1:8080");
}

void wait_for(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
}

struct ServeCommand {
  DashboardOptions options{};
  Endpoint address{options.host, options.port};

  Result<void> serve(Invocation& call, const Store& store) const {
    DashboardOptions chosen = options;
    chosen.host = address.host;
    chosen.port = address.port;
    if (std::getenv(token_variable) != nullptr) chosen.token = Secret::from_env(token_variable);
    const Dashboard dashboard = STELA_TRY(Dashboard::start(store, chosen));
    const std::stop_token stop = stop_on_signal();
    // A chosen token outlives this run, and a service's output ends up in logs.
    const std::string& url = chosen.token ? dashboard.url() : dashboard.link();
    call.out.line(call.json ? JsonObject().text("url", url).str() : url);
    call.out.flush();
    if (!call.json) tell("Open this address in a browser. Ctrl-C stops the dashboard.");
    wait_for(stop);
    return {};
  }

  Result<void> run(Invocation& call) const {
    const Store store = STELA_TRY(call.open(OpenMode::read_only));
    STELA_TRY(serve(call, store));
    return store.close();
  }
};

}  // namespace

void declare_serve(Syntax program) {
  Declaration<ServeCommand> serve(program, help, Access::reads);
  serve.value("--listen HOST:PORT", serve->address, listening_address,
              "Where to listen; port 0 is any (127.0.0.1:7411)");
  serve.values("--host-name NAME", serve->options.host_names, argument::name,
               "A name by which it is reached, besides localhost");
  serve.flag("--read-only", serve->options.read_only, "Refuse to redrive, skip, pause and resume");
}

}  // namespace stela::cli

#else

void stela::cli::declare_serve(Syntax /*program*/) {}

#endif
