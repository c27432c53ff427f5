#include <iostream>

#include "order.hpp"

/// Takes requests from standard input, as a real service would from a socket.
void serve(const stela::Repository<Order>& orders) {
  for (std::string verb, id; std::cin >> verb >> id;) {
    stela::Result<stela::Appended> done = stela::refuse("say: place ID PRODUCT CENTS, or: pay ID");
    if (Place place; verb == "place" && std::cin >> place.product >> place.cents) {
      done = orders.execute(id, place);
    } else if (verb == "pay") {
      done = orders.execute(id, Pay{});
    }
    std::cout << verb << ' ' << id << ": " << (done ? "done" : done.error().message) << '\n';
  }
}

int main() try {
  auto store = stela::Store::open("shop.db").value();
  auto orders = stela::Repository<Order>(store, {.upcasters = upcasters()});

  auto transport = stela::file_transport("billing.jsonl");
  const stela::RelayOptions options{.upcasters = upcasters(),
                                    .payloads = stela::PayloadFormat::json};
  auto relay = stela::Relay::start(store, "billing", transport, options).value();

  serve(orders);
  relay.drain().value();
} catch (const stela::Exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
