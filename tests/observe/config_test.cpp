#include <csignal>
#include <filesystem>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <stela/operations/config.hpp>

#include "cli/cli.hpp"
#include "observe/fixture.hpp"
#include "operations/config/expanded_url.hpp"
#include "support/servers/server.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;

const std::vector<NamedHandler> billing{{"bill", [](const EventView& event, UnitOfWork& work) {
                                           work.append("bills", Expect::any,
                                                       event_with(std::string(event.data)));
                                         }}};

struct Configured : Cli {
  std::string file = folder / "stela.toml";

  /// In `text`, HERE stands for the folder.
  void save(const std::string& text) const {
    write_file(file, absl::StrReplaceAll(text, {{"HERE", folder.path()}}));
  }

  Result<Config> load(const std::string& text,
                      const std::vector<NamedHandler>& handlers = {}) const {
    save(text);
    return Config::load(file, all_url_schemes(), handlers);
  }

  /// Without the file's name.
  template <class T>
  Texts mistakes(const Result<T>& result) const {
    CHECK(code_of(result) == ErrorCode::bad_input);
    return absl::StrSplit(absl::StrReplaceAll(message_of(result), {{file + ':', ""}}), '\n');
  }
};

}  // namespace

TEST_CASE_METHOD(Configured, "every setting is read, also as Windows saves it") {
  std::string text = R"(
[store]
durability = "buffered"
memory_budget = "64 MiB"
source = "urn:shop"
lock_timeout = "2s"
close_timeout = "1m"
max_async_commits = 1_000
min_free_disk_bytes = "2GB"
operator_socket = false
retention = { max_age = "30d", prefixes = ["mail-", "log-"] }

[relays.archive]
to = "file:HERE/out.jsonl"
start = 2026-01-02T03:04:05Z
types = ["Paid", "Placed"]
prefixes = "order-"
tenants = ["", "acme"]
payloads = "json"
ordering = "none"
max_blocked_streams = 0x10
topics = { "com.shop.Paid" = "payments" }
retry = { max_attempts = 3, first_delay = "5ms", max_delay = "1s", max_probe_delay = "2s" }
)";
  if (GENERATE(false, true)) text = "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  const Config config = load(text).value();
  const StoreOptions& store = config.store;
  CHECK(store.durability == Durability::buffered);
  CHECK(store.memory_budget == 64 << 20);
  CHECK(store.source == "urn:shop");
  CHECK((store.lock_timeout == 2s && store.close_timeout == 1min));
  CHECK(store.max_async_commits == 1000);
  CHECK(store.min_free_disk_bytes == 2'000'000'000);
  CHECK_FALSE(store.operator_socket);
  CHECK(store.retention.max_age == std::chrono::days(30));
  CHECK(store.retention.prefixes == Texts{"mail-", "log-"});

  const auto& [name, place, transport, options] = config.relays.at(0);
  CHECK((name == "archive" && place == file + ":13"));
  CHECK(transport->destination() == Destination{"file", folder / "out.jsonl"});
  CHECK_FALSE(std::filesystem::exists(folder / "out.jsonl"));
  CHECK(std::get<Time>(options.start) == seconds_after_epoch(1'767'323'045));
  CHECK((options.payloads == PayloadFormat::json && options.ordering == Ordering::none));
  CHECK(options.max_blocked_streams == 16);
  CHECK(options.topics.at("com.shop.Paid") == "payments");
  const RetryPolicy& retry = options.retry;
  CHECK((retry.max_attempts == 3 && retry.first_delay == 5ms && retry.max_delay == 1s &&
         retry.max_probe_delay == 2s));
  CHECK(options.filter({.stream = "order-1", .type = "Paid"}));
  CHECK(options.filter({.stream = "order-1", .type = "Placed", .context = {.tenant = "acme"}}));
  CHECK_FALSE(options.filter({.stream = "order-1", .type = "Paid", .context = {.tenant = "zeta"}}));
  CHECK_FALSE(options.filter({.stream = "order-1", .type = "Shipped"}));
  CHECK_FALSE(options.filter({.stream = "cart-1", .type = "Paid"}));
}

TEST_CASE_METHOD(Configured, "all mistakes are listed with their lines") {
  const Texts found = mistakes(load(R"([stor]
[store]
memory_budget = 256
durability = ["durable"]
retention = "30d"
[relays.a]
too = "-"
types = []
start = "soon"
retry.max_atempts = 3
retry.first_delay = 5
[relays.b]
to = "pigeon://loft"
colour = "red"
topics.com.shop.Paid = "payments"
[consumers.c]
handlers = ["bil"]
broadcast = true
group = "g"
[[followers]]
)",
                                    billing));
  const Texts expected{
      " no consumer names the program's handler \"bill\"",
      R"(1: unknown key "stor"; did you mean "store"?)",
      R"(3: store.memory_budget: "256" is too little)",
      "4: store.durability: must be one value",
      "5: store.retention: must be a table",
      R"(6: relays.a: "to" is missing)",
      R"(7: relays.a: unknown key "too"; did you mean "to"?)",
      "8: relays.a.types: the list is empty",
      R"(9: relays.a.start: "soon" is not)",
      R"(10: relays.a.retry: unknown key "max_atempts"; did you mean "max_attempts"?)",
      "11: relays.a.retry.first_delay: ",
      R"(13: relays.b.to: there is no transport for "pigeon")",
      R"(14: relays.b: unknown key "colour"; use one of: to, start, )",
      "15: relays.b.topics.com: must be one value, not a table; quote",
      R"(16: consumers.c: "from" is missing)",
      R"(17: consumers.c.handlers: the program has no handler "bil"; did you mean)",
      "19: consumers.c.group: a broadcast has none",
      "20: followers: each is a table with a name"};
  CAPTURE(found);
  REQUIRE(found.size() == expected.size());
  for (std::size_t at = 0; at < found.size(); ++at)
    CHECK_THAT(found[at], Catch::StartsWith(expected[at]));

  CHECK_THAT(mistakes(load("[store]\n\nsource = 'open")).at(0), Catch::StartsWith("3: "));
  CHECK_THAT(message_of(load("\xFF\xFE[")), Contains("UTF-16"));
  CHECK_THAT(message_of(Config::load(folder.path(), {})), Contains("cannot read"));
  CHECK(code_of(Config::load("/dev/zero", {})) == ErrorCode::limit_exceeded);
  std::string deep = "a";
  for (int dots = 0; dots < 2000; ++dots) deep += ".a";
  CHECK_THAT(message_of(load(deep + "=1")), Contains("unknown key \"a\""));
  CHECK(code_of(load(deep + ".a=1")) == ErrorCode::limit_exceeded);
}

TEST_CASE("a variable is encoded only where it is data") {
  ::setenv("STELA_TEST_KEY", "p@ss/w&rd", 1);
  ::setenv("STELA_TEST_URL", "amqp://ann:x@host:1/?a=b", 1);
  const auto expanded = [](const std::string& pattern) {
    return config::ExpandedUrl::from(pattern)->text();
  };
  CHECK(expanded("${STELA_TEST_URL}&c=${STELA_TEST_KEY}") ==
        "amqp://ann:x@host:1/?a=b&c=p%40ss%2Fw%26rd");
  CHECK(expanded("amqp://ann:${STELA_TEST_KEY}@host/") == "amqp://ann:p%40ss%2Fw%26rd@host/");
  CHECK(expanded("https://host/${STELA_TEST_KEY}") == "https://host/p@ss/w&rd");
  CHECK(code_of(config::ExpandedUrl::from("nats://${")) == ErrorCode::bad_input);
  CHECK_THAT(message_of(config::ExpandedUrl::from("${STELA_UNSET_1}${STELA_UNSET_2}")),
             Contains("STELA_UNSET_1") && Contains("STELA_UNSET_2"));
}

#if defined(STELA_WITH_NATS) && defined(STELA_WITH_HTTP)
TEST_CASE_METHOD(Configured, "a mistake quotes no piece of a variable") {
  const Port nobody;
  const std::string rest =
      GENERATE(as<std::string>(), "/x?create_stream=ab&hunter2=c", "/hunter2%20x",
               "/x?a%22hunter2=c", "/hunter2 " + std::string(100, 'x'));
  ::setenv("STELA_TEST_URL", ("nats://" + nobody.address() + rest).c_str(), 1);
  CHECK_THAT(message_of(load(R"(relays.a.to = "${STELA_TEST_URL}")")),
             Contains("${STELA_TEST_URL}") && !Contains("hunter2"));
}

TEST_CASE_METHOD(Configured,
                 "a file's relay, consumer and follower run, and its secrets stay out") {
  const NatsServer server(R"(authorization { user: ann, password: "hunter2/@x" })");
  const Port nobody;
  ::setenv("STELA_TEST_PASSWORD", "hunter2/@x", 1);
  const std::string url = "nats://ann:${STELA_TEST_PASSWORD}@" + server.port().address() +
                          "/orders?create_stream=ORDERS";
  Config config = load(fmt::format(R"(
    relays.out = {{ to = "{0}", prefixes = ["order-"] }}
    relays.hook.to = "http://{1}/${{STELA_TEST_PASSWORD}}?key=${{STELA_TEST_PASSWORD}}"
    consumers.in = {{ from = "{0}", handlers = ["bill"], remember_for = "1h", max_parked_bytes = "1kB" }})",
                                   url, nobody.address()),
                       billing)
                      .value();
  CHECK(config.consumers.at(0).options.remember_for == 1h);
  CHECK(config.consumers.at(0).options.max_parked_bytes == 1000);
  const Store store = Store::open(db, config.store).value();
  const Services services = Services::start(store, std::move(config)).value();
  store.append("order-1", 0, event_with("42")).value();
  drain(services.relay("out"));
  wait_until([&] { return store.version("bills").value() == 1; });
  wait_until([&] { return services.relay("hook").status()->outage_since.has_value(); });
  CHECK(services.consumer("in").status()->received == 1);
  CHECK_THROWS_AS(services.relay("in"), Exception);
  CHECK(code_of(services.wait({})) == ErrorCode::timed_out);

  save(fmt::format("[followers.orders]\nfrom = '{}'", url));
  Process follower(command({"run", folder / "copy", file}));
  wait_until([&] { return Contains("order-1").match(run({"streams", folder / "copy"}).out); });
  CHECK_THAT(output_of({"metrics", folder / "copy"}),
             Contains(R"(stela_consumer_received_total{kind="follower",name="orders"} 1)"));
  follower.signal(SIGTERM);
  CHECK(follower.wait().status == 0);

  std::string shown = output_of({"status", db}) + output_of({"metrics", db}) + follower.err();
  CHECK(services.stop());
  CHECK(services.wait());
  // While the store is open its writes are still in the log, which is not compressed.
  for (const auto& entry : std::filesystem::directory_iterator(db)) {
    if (entry.is_regular_file()) shown += read_file(entry.path());
  }
  const Texts found = mistakes(load(fmt::format(R"(
    relays.a.to = "${{STELA_TEST_PASSWORD}}://{0}/x"
    relays.b.to = "nats://{0}/x?password_env=STELA_UNSET&user=ann"
    relays.c.to = "nats://ann:hunter2@{0}/x?pipeline=${{STELA_TEST_PASSWORD}}")",
                                                nobody.address())));
  CHECK(found.size() == 3);
  CHECK_THAT(found.at(1), Contains("STELA_UNSET"));
  for (const std::string& line : found) shown += line;
  CHECK(shown.find(nobody.address()) != std::string::npos);
  CHECK(shown.find("hunter2") == std::string::npos);
}

TEST_CASE_METHOD(Configured, "a failed start leaves nothing running") {
  const Store store = Store::open(db).value();
  store.append("order-1", 0, event_with("1")).value();
  const Port port;
  const std::string text = fmt::format(R"(
    consumers.in = {{ from = "http://{}/", handlers = "bill" }}
    relays.first.to = "file:HERE/first"
    relays.second.to = "file:HERE/second"
    relays.third = {{ to = "file:HERE/third", start = 3 }})",
                                       port.address());
  const auto start = [&] { return Services::start(store, load(text, billing).value()); };
  Relay::start(store, "second", file_transport(folder / "elsewhere"))->stop().value();
  const Texts found = mistakes(start());
  REQUIRE(found.size() == 2);
  CHECK_THAT(found[0], Catch::StartsWith("4: relays.second: ") && Contains("retarget"));
  CHECK_THAT(found[1], Catch::StartsWith("5: relays.third: cannot start at position 3"));
  CHECK(Outbox::names(store).value() == Texts{"second"});

  Outbox(store, "second").retarget().value();
  store.append("order-1", 1, event_with("2")).value();
  {
    const Relay rival = Relay::start(store, "third", file_transport(folder / "third")).value();
    CHECK(code_of(start()) == ErrorCode::in_use);
    CHECK_FALSE(Outbox(store, "first").status()->running);
    CHECK_FALSE(port.connect());
  }
  const Services running = start().value();
  CHECK(load(text, billing));
  const std::string guarded =
      absl::StrReplaceAll(text, {{"/\", h", "/#token_env=STELA_UNSET\", h"}});
  CHECK_THAT(message_of(load(guarded, billing)), Contains("STELA_UNSET"));
}

TEST_CASE_METHOD(Configured, "the manual's example is sound") {
  const Port nobody;
  ::setenv("NATS", ("nats://" + nobody.address()).c_str(), 1);
  ::setenv("AUDIT_HOOK", ("http://" + nobody.address() + "/key").c_str(), 1);
  const std::string example = script("../examples/configured/stela.toml");
  CHECK(output_of({"run", db, example, "--check", "--handler", "ship"}) ==
        "No mistakes: 2 relays, 1 consumer and 0 followers.\n");
  CHECK_THAT(read_file(script("../docs/configuration.md")), Contains(read_file(example)));
  CHECK_FALSE(std::filesystem::exists(db));
}
#endif

TEST_CASE_METHOD(Configured,
                 "stela run lists mistakes, relays until a signal, and ends with a failure") {
  save("[relays.out]\nto = 'file:HERE/out'\nstrat = 'now'\nordering = 1");
  const Finished refused = run({"run", db, file});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err,
             Contains(file + ":3: ") && Contains("\n" + file + ":4: ") && Contains("2 mistakes"));
  save("[relays.out]\nto = 'file:HERE/out'");
  CHECK(run({"run", db, file}).status == 2);
  CHECK_FALSE(std::filesystem::exists(db));

  output_of({"append", db, "order-1", "Placed", "{}"});
  Process service(command({"run", db, file}));
  wait_until([&] { return Contains("Running 1 relay").match(service.err()); });
  output_of({"append", db, "order-2", "Placed", "{}"});
  wait_until([&] { return Contains("order-2").match(read_file(folder / "out")); });
  service.signal(SIGTERM);
  CHECK(service.wait().status == 0);

  const auto gone = std::make_shared<Scripted>();
  gone->answer_with([](auto&&...) { return Outcome::gone("the pipe is closed"); });
  const Services services =
      Services::start(Store::open(db).value(), {.relays = {{"pipe", "code", gone}}}).value();
  CHECK(message_of(services.wait(patiently())) == "code: relays.pipe: the pipe is closed");
}

}  // namespace stela::testing
