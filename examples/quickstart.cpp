#include <iostream>

#include <stela/stela.hpp>

int main() {
  // value() throws if a call failed; test the result instead to handle the error.
  auto store = stela::Store::open("orders.db").value();
  auto relay = stela::Relay::start(store, "billing", stela::file_transport("orders.jsonl")).value();

  // The append succeeds only if the stream is still at this version.
  const stela::Version version = store.version("order-17").value();
  store.append("order-17", version, {{.type = "OrderPlaced", .data = R"({"total":42})"}}).value();

  const auto print = [](const stela::EventView& event) {
    std::cout << event.stream << " v" << event.version.value << ' ' << event.type << '\n';
  };
  store.read("order-17", print).value();

  relay.drain().value();  // the event is now in orders.jsonl, as a CloudEvent
}
