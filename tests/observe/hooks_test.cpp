#include <fcntl.h>
#include <sstream>

#include <absl/cleanup/cleanup.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <stela/base/logging.hpp>
#include <stela/consume/consumer.hpp>
#include <stela/consume/subscription.hpp>
#include <stela/follow/follow.hpp>
#include <stela/relay/dead_letters.hpp>
#include <stela/store/tracing.hpp>
#include <stela/transport/url.hpp>

#include "cloudevents/message_encoder.hpp"
#include "observe/fixture.hpp"
#include "support/servers/server.hpp"
#include "support/simulated_disk.hpp"
#include "transport/message_decoder.hpp"

namespace stela::testing {
namespace {

std::string traceparent(int span) {
  return fmt::format("00-0af7651916cd43dd8448eb211c80319c-{:016x}-01", span);
}

const Context request{.principal = "ann",
                      .traceparent = traceparent(1),
                      .tracestate = "vendor=a",
                      .baggage = "plan=gold,city=K%C3%B6ln"};

/// Gives each span the id of its parent plus one, and keeps a line about each that has ended.
class Recorder final : public Tracer {
 public:
  std::unique_ptr<TraceSpan> start(const SpanStart& what) override {
    constexpr std::array kinds{"commit", "publish", "handle"};
    const std::string& parent = what.parent.traceparent;
    const int id = parent.empty() ? 1 : std::stoi(parent.substr(36, 16), nullptr, 16) + 1;
    return std::make_unique<Numbered>(
        *this, id, fmt::format("{} {} {}", id, kinds.at(static_cast<int>(what.kind)), what.name));
  }

  Texts ended() {
    const std::lock_guard lock(mutex_);
    std::ranges::sort(ended_);
    return ended_;
  }

 private:
  struct Numbered final : TraceSpan {
    Numbered(Recorder& owner, int number, std::string words)
        : recorder(owner), id(number), line(std::move(words)) {}
    void inject(TraceContext& context) override { context.traceparent = traceparent(id); }
    void end(std::string_view error) override {
      const std::lock_guard lock(recorder.mutex_);
      recorder.ended_.push_back(error.empty() ? line : line + " failed");
    }

    Recorder& recorder;
    int id;
    std::string line;
  };

  std::mutex mutex_;
  Texts ended_;
};

struct Faulty final : Tracer {
  struct Garbling final : TraceSpan {
    void inject(TraceContext& context) override { context.traceparent = "two\nlines"; }
    void end(std::string_view /*error*/) override { throw std::runtime_error("at the end"); }
  };

  std::unique_ptr<TraceSpan> start(const SpanStart& what) override {
    if (what.kind != SpanKind::commit) throw std::runtime_error("at the start");
    return std::make_unique<Garbling>();
  }
};

void bill(const EventView& event, UnitOfWork& work) {
  work.append("bills", Expect::any, event_with(std::string(event.data)));
}

/// Makes every part fail, on loopback ports where nothing listens.
void fail_in_many_ways() {
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store().value();
  set_tracer(store, std::make_shared<Faulty>());
  store.append("a", 0, event_with("1")).value();
  const auto watch = on_dead_letter(store, [](const DeadLetter&) { throw 17; }).value();
  const auto throwing = [](const EventView&) { throw std::runtime_error("no such customer"); };
  Subscription::start(store, "mail", throwing, {.retry = quick_retries})
      ->drain(patiently())
      .value();

  const Port nobody;
  const std::map<std::string_view, std::string> rests{{"http:", "/in"},
                                                      {"kafka:", "/orders?timeout=200ms"},
                                                      {"nats:", "/orders"},
                                                      {"amqp:", "/?exchange=orders"}};
  for (const UrlScheme& scheme : all_url_schemes()) {
    if (!rests.contains(scheme.prefix)) continue;
    const std::string url =
        fmt::format("{}//{}{}", scheme.prefix, nobody.address(), rests.at(scheme.prefix));
    const Relay relay = Relay::start(store, url, scheme.transport(url).value()).value();
    wait_until([&] { return relay.status()->outage_since.has_value(); });
  }
  disk->set_log_hook([](SimulatedDisk::Call /*call*/) { return false; });
  (void)store.append("a", 1, event_with("2"));
  (void)store.close();
  write_file(folder / "CURRENT", "damaged");
  (void)Store::open(folder.path());
}

std::string printed_by(const std::function<void()>& work) {
  const TempFolder folder;
  {
    std::fflush(nullptr);
    const FileDescriptor file(::open((folder / "out").c_str(), O_WRONLY | O_CREAT, 0600));
    const FileDescriptor out(::dup(STDOUT_FILENO));
    const FileDescriptor err(::dup(STDERR_FILENO));
    const absl::Cleanup restore = [&] {
      std::fflush(nullptr);
      ::dup2(out.get(), STDOUT_FILENO);
      ::dup2(err.get(), STDERR_FILENO);
    };
    ::dup2(file.get(), STDOUT_FILENO);
    ::dup2(file.get(), STDERR_FILENO);
    work();
  }
  return read_file(folder / "out");
}

}  // namespace

TEST_CASE("a dead letter of a relay, a subscription or an inbox is durable when it is told") {
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store({.durability = Durability::buffered}).value();
  store.append("order-1", 0, event_with("1")).value();
  Texts told;
  const auto watch = on_dead_letter(store, [&](const DeadLetter& dead) {
    const TempFolder survivor;
    disk->copy_after_power_loss(survivor.path());
    told.push_back(fmt::format("{} {} {}, stored: {}", dead.name, dead.publication.stream,
                               dead.publication.error,
                               Outbox(open_store(survivor), dead.name).status()->dead));
    throw std::runtime_error("the pager is down");
  });

  const auto transport = std::make_shared<Scripted>();
  transport->reject(1);
  drain(Relay::start(store, "billing", transport).value());
  const auto refuse = [](const EventView&) { return Outcome::rejected("no"); };
  Subscription::start(store, "mail", refuse)->drain(patiently()).value();
  const auto queue = std::make_shared<Queue>();
  queue->push(message("order-2"));
  Consumer::start(store, "in", queue, refuse)->drain(patiently()).value();
  CHECK(told == Texts{"billing order-1 poison, stored: 1", "mail order-1 no, stored: 1",
                      "in/default order-2 no, stored: 1"});
}

TEST_CASE_METHOD(RelayFixture,
                 "a dead-letter callback may use the store, and ends with its watch") {
  transport->reject(1);
  const Relay relay = start();
  std::atomic<int> calls = 0;
  std::optional<ErrorCode> own_drain;
  std::optional watch = on_dead_letter(store, [&](const DeadLetter& dead) {
                          ++calls;
                          own_drain = code_of(relay.drain());
                          health(store, long_enough);
                          store.append("alerts", Expect::any, event_with("{}")).value();
                          transport->reject(4);
                          Outbox(store, dead.name).redrive({dead.publication.position}).value();
                        }).value();
  append("aa");
  wait_until([&] { return transport->accepted().size() == 3; });
  CHECK(drain(relay).undelivered() == 0);
  CHECK(own_drain == ErrorCode::bad_input);

  watch.reset();
  append("b");
  CHECK(drain(relay).dead == 1);
  CHECK(calls == 1);

  watch = on_dead_letter(store, [&](const DeadLetter&) { store.close().value(); }).value();
  (void)relay.redrive_all();
  CHECK(relay.wait(patiently()));
  wait_until([&] { return code_of(store.sync()) == ErrorCode::closed; });
}

#ifdef STELA_WITH_NATS
TEST_CASE("the trace goes from an append through NATS to a handler and its events") {
  const std::string mode = GENERATE("structured", "binary");
  const bool has_tracer = GENERATE(false, true);
  const NatsServer server;
  const std::string url =
      "nats://" + server.port().address() + "/orders?create_stream=ORDERS&mode=" + mode;
  const Store orders = Store::in_memory().value();
  const Store billing = Store::in_memory().value();
  const Store copy = Store::in_memory().value();
  const auto recorder = std::make_shared<Recorder>();
  for (const Store& store : {orders, billing, copy})
    set_tracer(store, has_tracer ? recorder : nullptr);

  orders.append("order-1", 0, event_with("1"), {.context = request}).value();
  drain(Relay::start(orders, "out", transport_for(url, all_url_schemes()).value()).value());
  Context in_handler;
  const auto handler = [&](const EventView& event, UnitOfWork& work) {
    in_handler = current_context();
    bill(event, work);
  };
  const auto source = [&](const char* group) {
    return source_for(url, Membership::group(group), all_url_schemes()).value();
  };
  Consumer::start(billing, "in", source("billing"), handler)->drain(patiently()).value();
  follow(copy, source("copy"), {.drain = true}).value();

  const RecordedEvent billed = events_of(billing).at(0);
  CHECK(events_of(orders).at(0).context.traceparent == traceparent(has_tracer ? 2 : 1));
  CHECK(events_of(copy).at(0).context.traceparent == traceparent(has_tracer ? 3 : 1));
  CHECK(in_handler.traceparent == traceparent(has_tracer ? 4 : 1));
  CHECK(billed.context.traceparent == traceparent(has_tracer ? 5 : 1));
  CHECK(billed.context.tracestate == request.tracestate);
  CHECK(billed.context.baggage == request.baggage);
  CHECK(billed.context.principal == "ann");
  const Texts spans{"2 commit order-1", "3 publish orders", "4 handle in/default",
                    "5 commit bills"};
  CHECK(recorder->ended() == (has_tracer ? spans : Texts()));
}
#endif

TEST_CASE_METHOD(RelayFixture, "every kind of commit has a span, which changes only the trace") {
  const auto recorder = std::make_shared<Recorder>();
  set_tracer(store, recorder);
  const std::vector<Event> many(100, event_with(std::string(1000, 'x')));
  Commit commit;
  commit.append("checked", 0, {}, request)
      .append("a", 0, many, request)
      .append("b", 0, {{.type = "Tagged", .id = "b1", .tags = {"t"}}},
              {.traceparent = traceparent(7)})
      .put("table", "key", "value");
  store.commit(commit).value();
  CHECK_FALSE(store.append("a", 0, event_with("late")));
  store.commit(Commit().put("table", "other", "")).value();
  std::promise<bool> done;
  store
      .append_async("c", 0, event_with("3"),
                    [&](const auto& result) { done.set_value(bool(result)); })
      .value();
  CHECK(done.get_future().get());
  transport->reject(1);
  drain(start({.filter = [](const EventView& event) { return event.position == 1; }}));

  CHECK(recorder->ended() ==
        Texts{"1 commit a failed", "1 commit c", "2 commit a", "3 publish orders failed"});
  const auto events = events_of(store);
  REQUIRE(events.size() == 102);
  CHECK(events[99].data == many[99].data);
  CHECK(events[99].context.traceparent == traceparent(2));
  CHECK(events[99].context.principal == "ann");
  CHECK(events[100].context.traceparent == traceparent(7));
  CHECK(events[101].context.traceparent == traceparent(1));
  CHECK(store.get("table", "key").value() == "value");
  CHECK(store.verify());
}

TEST_CASE_METHOD(RelayFixture, "a faulty tracer changes nothing") {
  set_tracer(store, std::make_shared<Faulty>());
  store.append("a", 0, event_with("1"), {.context = request}).value();
  drain(Relay::start(store, "out", memory).value());
  CHECK(memory->take().at(0).event.context.traceparent == request.traceparent);
}

TEST_CASE("each binding also has W3C's own headers, which count for a foreign event") {
  const HeaderBinding binding = GENERATE(http_binding, kafka_binding, nats_binding, amqp_binding);
  MessageEncoder encoder(binding, GENERATE(ContentMode::structured, ContentMode::binary));
  const auto plain_headers = [&](const ContextView& context) {
    EventView event = message("1");
    event.context = context;
    Texts lines;
    for (const auto& [name, value] : encoder.encode(event).headers) {
      if (!name.starts_with(binding.prefix))
        lines.push_back(fmt::format("{}: {}", name, value.data()));
    }
    return lines;
  };
  CHECK(plain_headers(
            {.traceparent = request.traceparent, .tracestate = "a=1", .baggage = "b=%20"}) ==
        Texts{"traceparent: " + request.traceparent, "tracestate: a=1", "baggage: b=%20"});
  CHECK(plain_headers({.traceparent = "17", .tracestate = "é", .baggage = std::string(9000, 'b')})
            .empty());

  const auto trace_of = [&](std::string_view attributes, std::string_view header) {
    const std::string body =
        fmt::format(R"({{"specversion":"1.0","id":"1","source":"s","type":"T"{}}})", attributes);
    const std::vector<Header> headers{{"TraceParent", header}, {"baggage", "b=1"}};
    std::string trace;
    MessageDecoder(binding).decode(
        {headers, structured_content_type, body}, {}, [&](const Inbound& in) {
          trace = fmt::format("{}|{}", in.event.context.traceparent, in.event.context.baggage);
        });
    return trace;
  };
  CHECK(trace_of("", traceparent(1)) == traceparent(1) + "|b=1");
  CHECK(trace_of("", "malformed") == "|");
  CHECK(trace_of(R"(,"traceparent":"own")", traceparent(1)) == "own|");
  CHECK(trace_of(R"(,"stream":"a","streamversion":"1")", traceparent(1)) == "|");
}

TEST_CASE("failures are printed nowhere, and reach the logger that the host gives") {
  CHECK(printed_by(fail_in_many_ways).empty());

  static std::ostringstream lines;  // an abandoned client may log late
  set_logger(std::make_shared<spdlog::logger>(
      "host", std::make_shared<spdlog::sinks::ostream_sink_mt>(lines)));
  CHECK(printed_by(fail_in_many_ways).empty());
  set_logger(nullptr);
  CHECK_THAT(lines.str(), Contains("no such customer") && Contains("dead-letter callback threw") &&
                              Contains("the tracer threw") && Contains("stopped taking writes"));
}

}  // namespace stela::testing
