#include "engines/stela.hpp"

#include <numeric>

#include "engines/observing_transport.hpp"

namespace stela::bench {
namespace {

std::string relay_name(std::size_t number) { return "benchmark-" + std::to_string(number); }

}  // namespace

Stela::Stela(Path folder, Durability durability)
    : folder_(std::move(folder)), durability_(durability), store_(open()) {}

Store Stela::open() const { return Store::open(folder_, {.durability = durability_}).value(); }

Seconds Stela::reopen() {
  store_.close().value();
  // Freeing the closed store is no part of opening.
  const Store closed = store_;
  return time_of([&] { store_ = open(); });
}

void Stela::append(const Append& append) {
  store_.append(append.stream, append.expected, append.events).value();
}

void Stela::append_async(const Append& append, Completion& completion) {
  const auto done = [&completion](const Result<Appended>& result) {
    completion.finish(result ? nullptr : std::make_exception_ptr(Exception(result.error())));
  };
  repeat_while_busy(
      [&] { return store_.append_async(append.stream, append.expected, append.events, done); });
}

std::uint64_t Stela::reopen_and_verify() {
  reopen();
  return store_.verify().value().events;
}

void Stela::load(const std::string& stream, Digest& digest) { store_.read(stream, digest).value(); }

void Stela::load_last(const std::string& stream, Digest& digest) {
  store_.read(stream, {.direction = Direction::backward, .limit = 1}, digest).value();
}

Loader Stela::new_loader() { return std::bind_front(&Stela::load, this); }

void Stela::scan(Digest& digest) { store_.read_all(digest).value(); }

void Stela::reset_relay() {
  const auto removed = Outbox(store_, relay_name(0)).remove();
  if (!removed && removed.error().code != ErrorCode::not_found) removed.value();
}

void Stela::start_relays(std::size_t count) {
  published_.assign(count, 0);
  for (std::size_t i = 0; i < count; ++i) {
    const auto transport = counting_transport(published_[i]);
    relays_.push_back(Relay::start(store_, relay_name(i), transport).value());
  }
}

std::uint64_t Stela::finish_relay() {
  for (const Relay& relay : relays_) {
    relay.drain().value();
    relay.stop().value();
  }
  relays_.clear();
  return std::accumulate(published_.begin(), published_.end(), std::uint64_t{0});
}

void Stela::compact() { store_.compact().value(); }

std::unique_ptr<EventStore> open_stela(const Path& folder, Durability durability) {
  return std::make_unique<Stela>(folder, durability);
}

}  // namespace stela::bench
