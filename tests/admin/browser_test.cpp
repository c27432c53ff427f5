#include <thread>

#include <stela/consume/projection.hpp>

#include "admin/fixture.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

/// browser.mjs looks for the same.
const std::string markup = R"(<img src=x onerror="window.injected=1">&#)";

struct Counter {
  std::string name = "count " + markup;
  static void apply(const EventView& /*event*/, Rows& /*rows*/) {}
};

struct Browsed : Served {
  void browse(const std::string& scenario) const {
    const Finished finished =
        Process({"node", script("admin/browser.mjs"), scenario, dashboard.link()}).wait();
    INFO(finished.out << finished.err);
    REQUIRE(finished.status == 0);
  }
};

}  // namespace

TEST_CASE_METHOD(Browsed, "Chromium shows every view, with names and payloads as text") {
  register_types(store, Account::Events::types).value();
  add("order-1", {.type = "Placed", .data = R"({"big":12345678901234567890123})", .id = "placed"},
      {.correlation_id = "request-1"});
  add("stock-1", {.type = "Reserved", .id = "reserved"},
      {.correlation_id = "request-1", .causation_id = "placed"});
  add("account-1", deposited(250), {.correlation_id = "request-1", .causation_id = "placed"});
  add("order-1", {.type = "Shipped"}, {.correlation_id = "request-1", .causation_id = "reserved"});
  add(markup, {.type = markup, .data = Json{{markup, markup}}.dump(), .id = markup},
      {.tenant = markup, .principal = markup, .correlation_id = markup});
  add("a", {.type = "Poison", .data = markup, .content_type = "text/html"});
  store.append("noise", Expect::any, std::vector(120, Event{.type = "Noise"})).value();
  const Relay relay = start_relay(markup);
  const Projection projection = Projection::start(store, Counter()).value();

  const std::jthread load([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      add("ticks", {.type = "Tick"});
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  });
  browse("views");
}

TEST_CASE_METHOD(Browsed, "Chromium redrives and skips by clicking") {
  add("a", {.type = "Poison", .data = "1"});
  add("c", {.type = "Fine"});
  add("b", {.type = "Poison", .data = "2"});
  const Relay relay = start_relay("billing");
  transport->answer_with({});
  browse("actions");
  CHECK(relay.publication(1)->state == PublicationState::published);
  CHECK(relay.publication(3)->state == PublicationState::skipped);
  CHECK(relay.status()->paused);
}

TEST_CASE_METHOD(Browsed, "Chromium is offered no change by a read-only dashboard") {
  add("a", {.type = "Poison", .data = "1"});
  const Relay relay = start_relay("billing");
  dashboard = Dashboard::start(store, {.port = 0, .read_only = true}).value();
  browse("looking");
}

TEST_CASE_METHOD(Browsed, "in Chromium, a page of another origin can neither read nor act") {
  add("a", {.type = "Poison", .data = "1"});
  const Relay relay = start_relay("default");
  browse("strangers");
  CHECK(relay.status()->dead == 1);
  CHECK(get("audit").empty());
}
