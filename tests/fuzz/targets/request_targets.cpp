// What operators send, through the socket and over HTTP. Requests run on a store in memory.

#include <stela/relay/relay.hpp>

#include "admin/answer.hpp"
#include "admin/routes.hpp"
#include "fuzz/targets/target.hpp"
#include "operations/import/piece_sender.hpp"
#include "operations/operation.hpp"
#include "operations/socket/protocol.hpp"

namespace stela::fuzz {
namespace {

namespace wire = operator_socket;

/// It has a few events, and a stopped relay named "out".
const Store& sample_store() {
  static const Store store = [] {
    Store made = Store::in_memory({.memory_budget = 16 << 20, .operator_socket = false}).value();
    made.append("order-1", Expect::any, {full_event(), {.type = "Paid", .data = "\xFF"}},
                {.context = {.correlation_id = "c"}})
        .value();
    Relay::start(made, "out", std::make_shared<MemoryTransport>())->drain().value();
    return made;
  }();
  return store;
}

bool socket_request(std::string_view input) {
  const Result<wire::Request> request = wire::decode_request(input);
  if (!request) return false;
  const std::string encoded = wire::encode(*request);
  expect(wire::encode(wire::decode_request(encoded).value()) == encoded);
  const auto operation = find_operation(request->operation, request->arguments);
  if (!operation) return false;
  // These have parsers of their own. Others take paths, or remove the sample.
  if (request->operation != "append" && request->operation != "import/piece") return true;
  const auto report = [](std::string_view object) { expect(is_json(object)); };
  const StageProgress progress;
  const Position before = sample_store().position();
  const Result<void> done =
      (*operation)->run({sample_store(), request->arguments, report, progress});
  // What it has stored can be read.
  sample_store().read_all({.from = before + 1}, [](const EventView&) {}).value();
  return done.has_value();
}

Inputs socket_request_seeds() {
  Arguments append;
  append.add("stream", "s").add("type", "T").add("data", "{}").add("expect", "any");
  append.add("time", "2h").add("tag", "late").add("attr", "schemaversion=2");
  Inputs seeds{wire::encode(wire::Request{"append", append, "dashboard"})};
  PieceSender sender([&](const Arguments& piece) -> Result<void> {
    seeds.push_back(wire::encode(wire::Request{"import/piece", piece}));
    return {};
  });
  sender.add({.stream = "s", .event = full_event(), .context = {.tenant = "acme"}}).value();
  sender.finish().value();
  return seeds;
}

bool socket_reply(std::string_view input) {
  const Result<wire::Reply> reply = wire::decode_reply(input);
  if (!reply) return false;
  const std::string encoded = wire::encode(*reply);
  expect(wire::encode(wire::decode_reply(encoded).value()) == encoded);
  expect(reply->outcome || !to_string(reply->outcome.error().code).empty());
  return true;
}

Inputs socket_reply_seeds() {
  return {wire::encode(wire::Reply{wire::Reply::Kind::progress, "copying", 0.5}),
          wire::encode(wire::Reply{.kind = wire::Reply::Kind::ended,
                                   .outcome = Error{ErrorCode::conflict, "it moved", 3}})};
}

const std::string token = "the-token-of-the-dashboard";

/// The parts are the members of a request, in their order.
bool admin_request(std::string_view input) {
  const Inputs parts = parts_of(input, 9);
  const admin::Request request{parts[0], parts[1], parts[2], parts[3], parts[4],
                               parts[5], parts[6], parts[7], parts[8]};
  const admin::Routed routed = admin::route(request, {.token = token});
  const auto* task = std::get_if<admin::Task>(&routed);
  if (task != nullptr) {
    const bool has_token = request.authorization.ends_with(' ' + token);
    expect(has_token || (task->is_anonymous && task->operation == "health"));
    const auto needs = find_operation(task->operation, {}).value()->needs;
    const bool only_looks =
        std::holds_alternative<admin::Task>(admin::route(request, {token, {}, true}));
    expect(only_looks == (needs == Operation::Needs::reader));
    expect(only_looks || request.method == "POST");
  }
  const admin::Response response =
      task != nullptr ? admin::answer(sample_store(), *task) : std::get<admin::Response>(routed);
  expect(response.status != 500);
  expect(std::string_view(response.content_type) != "application/json" || is_json(response.body));
  return response.status == 200;
}

Inputs admin_request_seeds() {
  Inputs seeds{
      joined({"POST", "/api/outbox/skip", "[::1]:7411", "Bearer " + token, "http://[::1]:7411",
              "same-origin", "cors", "application/x-www-form-urlencoded", "name=out&all=true"})};
  for (const char* target :
       {"/", "/metrics", "/api/status", "/api/event?position=2", "/api/audit?limit=5",
        "/api/events?stream=order-1&type=Placed&tag=late&since=2020-01-01&until=now&forward=true",
        "/api/events?id=order-1&from=2&limit=3&within=5ms&tenant=",
        "/api/chain?correlation=c&near=1&down=1&up=2", "/api/streams?prefix=o&from=order%2D1",
        "/api/outbox/list?name=out&held=false"}) {
    seeds.push_back(joined({"GET", target, "localhost:7411", "Bearer " + token}));
  }
  return seeds;
}

}  // namespace

Targets request_targets() {
  return {{"socket-request", socket_request, socket_request_seeds},
          {"socket-reply", socket_reply, socket_reply_seeds},
          {"admin-request", admin_request, admin_request_seeds}};
}

}  // namespace stela::fuzz
