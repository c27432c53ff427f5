// The snippets of backup.md, removal.md, observability.md and dashboard.md.

#include <cstdlib>
#include <iostream>

#include <stela/dashboard.hpp>
#include <stela/stela.hpp>

#include "require.hpp"

using namespace std::chrono_literals;

namespace {

constexpr auto caller_trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
constexpr auto commit_trace = "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01";

// Stands for a tracing library.
namespace lib {
struct Span {
  std::string name;
  std::string parent;

  std::string traceparent() const { return parent.empty() ? parent : commit_trace; }
  void finish(std::string_view error) const { std::cout << name << " ended " << error << '\n'; }
};
Span start_span(std::string_view name, const std::string& parent) {
  return {std::string(name), parent};
}
}  // namespace lib

struct MySpan : stela::TraceSpan {
  explicit MySpan(lib::Span started) : span(std::move(started)) {}
  void inject(stela::TraceContext& onward) override { onward.traceparent = span.traceparent(); }
  void end(std::string_view error) override { span.finish(error); }  // empty: success
  lib::Span span;
};

struct MyTracer : stela::Tracer {
  std::unique_ptr<stela::TraceSpan> start(const stela::SpanStart& what) override {
    return std::make_unique<MySpan>(lib::start_span(what.name, what.parent.traceparent));
  }
};

void trace(const stela::Store& store) { stela::set_tracer(store, std::make_shared<MyTracer>()); }

void append_traced(const stela::Store& store, const std::string& traceparent,
                   const std::string& baggage) {
  const stela::ContextScope request({.traceparent = traceparent, .baggage = baggage});
  store.append("order-17", 0, {{.type = "OrderPlaced", .tags = {"customer:17"}}}).value();

  const auto check = [&](const stela::EventView& event) {
    require(event.context.traceparent == commit_trace && event.context.baggage == baggage);
  };
  store.read("order-17", check).value();
}

void watch_dead_letters(const stela::Store& store) {
  auto skip_newsletters = [&](const stela::DeadLetter& dead) {
    if (dead.publication.stream.starts_with("newsletter-")) {
      stela::Outbox(store, dead.name).skip({dead.publication.position}).value();
    } else {
      std::cerr << dead.name << " gave up: " << dead.publication.error << '\n';
    }
  };
  auto watch = stela::on_dead_letter(store, skip_newsletters).value();

  store.append("newsletter-1", 0, {{.type = "Issued"}}).value();
  const auto reject = [](const stela::EventView&) { return stela::Outcome::rejected("too dull"); };
  const auto mail =
      stela::Subscription::start(store, "mail", reject, {.category = "newsletter"}).value();
  while (mail.publication(store.position())->state != stela::PublicationState::skipped) {
    mail.drain().value();
  }
}

void answer_routes(const stela::Store& store) {
  stela::Relay::start(store, "billing", stela::file_transport("orders.jsonl"))->drain().value();

  const stela::Metrics now = stela::metrics(store).value();
  const std::string scrape = now.prometheus_text();  // serve as stela::prometheus_content_type
  const auto* pending = now.find("stela_pending_events", {{"name", "billing"}});  // or null

  const int ready_status = stela::health(store).ready ? 200 : 503;
  require(scrape.find("stela_ready 1") != std::string::npos && ready_status == 200);
  require(pending == nullptr || pending->value == 0);
}

void serve_dashboard(const stela::Store& store, std::uint16_t port) {
  const auto token = stela::Secret::from_env("ORDERS_TOKEN");
  auto dashboard = stela::Dashboard::start(store, {.port = port, .token = token}).value();
  require(dashboard.url().starts_with("http://127.0.0.1:"));
}

void back_up_and_restore(const stela::Store& store, stela::Position last_good) {
  stela::back_up(store, "backups").value();
  stela::restore("backups", "restored.db", {.until_position = last_good}).value();
  require(stela::Store::open("restored.db")->position() == last_good);
}

void remove_events(const stela::Store& store) {
  auto erased = stela::erase(store, {.tag = "customer:17"}).value();
  require(erased.events == 1);

  const stela::Time month_ago = std::chrono::system_clock::now() - std::chrono::days(30);
  auto truncated = stela::truncate(store, {.prefixes = {"cart-"}, .committed_before = month_ago});
  require(truncated->events == 0);

  // An outbox: events go an hour after their commit, once they are published.
  auto outbox = stela::Store::open("outbox.db", {.retention = {.max_age = 1h}}).value();
}

}  // namespace

int main() {
  ::setenv("ORDERS_TOKEN", "sixteen-letters-or-more", 1);
  const auto store = stela::Store::open("orders.db").value();
  trace(store);
  append_traced(store, caller_trace, "plan=gold");
  watch_dead_letters(store);
  answer_routes(store);
  serve_dashboard(store, 0);
  back_up_and_restore(store, 1);
  remove_events(store);
  std::cout << "as the manual says\n";
}
