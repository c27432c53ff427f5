#include <iostream>

#include <stela/stela.hpp>

// A transport says where it sends, and what became of each message. The relay does the rest:
// order, retries, outages and dead letters.
class Printer final : public stela::Transport {
 public:
  stela::Destination destination() const override { return {"printer", "greetings"}; }

  void send(std::span<stela::Message> batch, std::stop_token stop) override {
    for (stela::Message& message : batch) {
      if (stop.stop_requested()) return;  // the rest stay pending
      message.outcome = print(message);
    }
  }

 private:
  static stela::Outcome print(const stela::Message& message) {
    if (message.event.data.size() > 80) return stela::Outcome::unsendable("wider than the paper");
    std::cout << message.topic << " <- " << message.event.type << ' ' << message.event.data << '\n';
    return std::cout.flush() ? stela::Outcome::accepted() : stela::Outcome::unavailable("jammed");
  }
};

int main() {
  auto store = stela::Store::open("greetings.db").value();
  auto relay = stela::Relay::start(store, "printer", std::make_shared<Printer>()).value();
  store.append("greeter-1", stela::Expect::any, {{.type = "Greeted", .data = R"("hi")"}}).value();
  relay.drain().value();
}
