#pragma once

#include <functional>
#include <thread>
#include <vector>

#include <stela/follow/follow.hpp>

#include "support/brokers.hpp"

namespace stela::testing {

/// A broker in memory with one partition. A test may rearrange what it holds.
class Topic {
 public:
  struct Entry {
    RecordedEvent event;
    Sender sender;
  };

  std::vector<Entry> entries;
  /// Accepts all by default.
  std::function<Outcome(const EventView&)> answer{};
  std::function<void(Receipt)> on_acknowledgement{};

  /// One may be in use at a time, and `entries` only while it is idle.
  std::shared_ptr<Transport> transport() { return std::make_shared<Writer>(*this); }
  /// Reads from the beginning.
  std::shared_ptr<Source> source() { return std::make_shared<Reader>(*this); }

  Result<Followed> drain_into(const Store& store) {
    return follow(store, source(), {.drain = true});
  }

 private:
  struct Writer final : Transport {
    explicit Writer(Topic& to) : topic(to) {}
    Destination destination() const override { return {"test", "orders"}; }
    bool feeds_followers() const override { return true; }
    Result<void> open(const Sender& from) override {
      sender = from;
      return {};
    }
    void send(std::span<Message> batch, std::stop_token /*stop*/) override {
      for (Message& message : batch) {
        message.outcome = topic.answer ? topic.answer(message.event) : Outcome::accepted();
        if (message.outcome.verdict != Verdict::accepted) continue;
        topic.entries.push_back({RecordedEvent(message.event), sender});
      }
    }

    Topic& topic;
    Sender sender;
  };

  struct Reader final : Source {
    explicit Reader(Topic& from) : topic(from) {}
    Destination origin() const override { return {"test", "orders"}; }
    Result<void> run(Intake& intake, std::stop_token stop) override {
      const auto wait_while = [&](auto condition) {
        while (condition() && !stop.stop_requested()) {
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
      };
      for (const auto& [event, sender] : topic.entries) {
        wait_while([&] { return !intake.has_room(); });
        intake.accept({.event = event,
                       .store_id = sender.store_id,
                       .store_epoch = sender.store_epoch,
                       .forked_after = sender.forked_after});
      }
      intake.caught_up();
      wait_while([] { return true; });
      return {};
    }
    void acknowledge(Receipt through) override {
      if (topic.on_acknowledgement) topic.on_acknowledgement(through);
    }

    Topic& topic;
  };
};

}  // namespace stela::testing
