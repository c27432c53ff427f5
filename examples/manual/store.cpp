// The snippets of store.md, errors.md and relay.md.

#include <future>
#include <iostream>

#include <stela/stela.hpp>

#include "require.hpp"

using namespace std::chrono_literals;

namespace {

void append(const stela::Store& store) {
  auto placed = store.append("order-17", stela::Expect::no_stream,
                             {{.type = "OrderPlaced", .data = R"({"total":42})"}});
  require(placed->version == 1);
}

void handle_an_error(const stela::Store& store) {
  auto done = store.append("order-17", stela::Expect::no_stream, {{.type = "OrderPlaced"}});
  if (done) {
    std::cout << "stored at position " << done->position.value << '\n';
  } else if (done.error().code == stela::ErrorCode::conflict) {
    std::cout << "it is at version " << done.error().current_version->value << '\n';
  } else {
    std::cerr << to_string(done.error().code) << ": " << done.error().message << '\n';
  }
  require(done.error().current_version == 1);
}

void commit(const stela::Store& store, const std::string& amount, const std::string& reference) {
  store.append("account-1", 0, {{.type = "Opened"}}).value();
  store.append("account-2", 0, {{.type = "Opened"}}).value();

  stela::Commit transfer;
  transfer.append("account-1", 1, {{.type = "Withdrawn", .data = amount}})
      .append("account-2", stela::Expect::exists, {{.type = "Deposited", .data = amount}})
      .put("transfers", reference, "done");
  auto committed = store.commit(transfer);
  require(committed->versions.size() == 2 && store.get("transfers", reference).value() == "done");
}

void append_without_blocking(const stela::Store& store) {
  std::promise<bool> reply;
  auto on_done = [&](const stela::Result<stela::Appended>& done) {
    reply.set_value(done.has_value());
  };
  auto queued = store.append_async("order-17", 1, {{.type = "OrderPaid"}}, on_done);
  require(queued && reply.get_future().get());
}

void read(const stela::Store& store, stela::Position checkpoint) {
  auto print = [](const stela::EventView& event) { std::cout << event.type << '\n'; };

  auto version = store.read("order-17", print);
  auto position = store.read_all({.from = checkpoint + 1, .types = {"OrderPlaced"}}, print);
  require(*version == 2 && *position == store.position());
}

void verify(const stela::Store& store) {
  auto verified = store.verify([](std::string_view stage, double fraction) {
    std::cout << stage << ": " << 100 * fraction << "%\n";
  });
  require(verified->events == store.position().value);
}

void publish(const stela::Store& store) {
  auto relay = stela::Relay::start(store, "billing", stela::file_transport("orders.jsonl")).value();
  auto status = relay.drain().value();  // optional: wait for what is stored so far
  require(status.cursor == store.position() && status.undelivered() == 0);
}

void send_again(const stela::Store& store) {
  const auto transport = std::make_shared<stela::MemoryTransport>();
  const stela::Time yesterday = std::chrono::system_clock::now() - 24h;
  auto replayed = stela::replay(store, transport, {.since = yesterday, .types = {"OrderPaid"}});
  require(replayed->delivered == 1);
}

}  // namespace

int main() {
  auto store = stela::Store::open("orders.db", {.memory_budget = 64 << 20}).value();
  append(store);
  handle_an_error(store);
  commit(store, "100", "rent-7");
  append_without_blocking(store);
  read(store, 0);
  verify(store);
  publish(store);
  send_again(store);
  std::cout << "as the manual says\n";
}
