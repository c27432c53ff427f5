#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include <utility>

#include <stela/conformance.hpp>
#include <stela/stela.hpp>

// Stands for your broker and its client library.
struct PostOffice {
  std::atomic<bool> is_open = true;
  std::mutex mutex;
  std::map<std::string, std::vector<std::string>> boxes;
};

class Postman final : public stela::Transport {
 public:
  Postman(PostOffice& office, std::string box) : office_(office), box_(std::move(box)) {}

  stela::Destination destination() const override { return {"post", box_}; }

  void send(std::span<stela::Message> batch, std::stop_token /*stop*/) override {
    for (stela::Message& message : batch) message.outcome = post(message);
  }

 private:
  stela::Outcome post(const stela::Message& message) {
    std::string letter;
    stela::write_cloudevent(letter, message.event);
    if (letter.size() > 500'000) return stela::Outcome::unsendable("too thick for the slot");
    if (!office_.is_open) return stela::Outcome::unavailable("the office is closed");
    const std::lock_guard lock(office_.mutex);
    office_.boxes[std::string(message.topic)].push_back(std::move(letter));
    return stela::Outcome::accepted();
  }

  PostOffice& office_;
  std::string box_;
};

int main() {
  PostOffice office;
  const auto empty_box = [&](const std::string& box) {
    const std::lock_guard lock(office.mutex);
    std::vector<stela::RecordedEvent> events;
    for (const std::string& letter : std::exchange(office.boxes[box], {})) {
      events.push_back(stela::conformance::parse_cloudevent(letter).value());
    }
    return events;
  };

  const stela::conformance::Report report = stela::conformance::run({
      .make_transport = [&](auto& box) { return std::make_shared<Postman>(office, box); },
      .take_arrivals = empty_box,
      .outage = {[&] { office.is_open = false; }, [&] { office.is_open = true; }},
      .oversized_bytes = 500'000,
  });
  std::cout << report.text();
  return report.passed() ? 0 : 1;
}
