#include "faults/workload.hpp"

#include <random>
#include <ranges>
#include <thread>

#include <stela/removal/removal.hpp>

#include "store/engine.hpp"
#include "store/files/writer_files.hpp"
#include "support/patience.hpp"

namespace stela::testing {
namespace {

using Stage = Promise::Stage;

constexpr std::size_t phases = 3;

Event plan_event(const std::string& name, std::size_t bytes, std::mt19937_64& random) {
  Event event{.type = random() % 8 == 0 ? "Rare" : "Common", .data = name};
  event.data.resize(name.size() + bytes, static_cast<char>('a' + random() % 26));
  if (random() % 3 == 0) event.tags = {"tag-" + std::to_string(random() % 2)};
  return event;
}

PlannedCommit plan_commit(std::size_t writer, std::size_t number, bool has_large_events,
                          std::mt19937_64& random) {
  constexpr std::array durabilities{
      Durability::durable,  Durability::durable,  Durability::durable,  Durability::durable,
      Durability::buffered, Durability::buffered, Durability::buffered, Durability::deferred};
  PlannedCommit commit{.durability = durabilities[random() % durabilities.size()]};
  const std::string owner = std::to_string(writer) + "/";
  const bool has_events = writer == victim || random() % 8 != 0;
  if (!has_events || random() % 3 == 0) {
    commit.rows = {{owner + "last", std::to_string(number)},
                   {owner + std::to_string(random() % 4), random() % 3 == 0 ? "" : "set"}};
  }
  const bool has_ids = random() % 3 == 0;
  for (std::size_t side = 0; has_events && side < 2; ++side) {
    for (std::size_t left = 1 + random() % 2; left > 0; --left) {
      const std::string name = owner + std::to_string(number * 100 + side * 10 + left);
      const std::size_t most_bytes = has_large_events && random() % 8 == 0 ? 200'000 : 400;
      Event event = plan_event(name, random() % most_bytes, random);
      if (has_ids) event.id = name;
      if (writer == victim && side == 1) event.data.insert(0, secret);
      commit.events[side].push_back(std::move(event));
    }
  }
  return commit;
}

void raise(Promise::Counts& counts, const Promise::Counts& least) {
  for (std::size_t writer = 0; writer < writers; ++writer) {
    counts[writer] = std::max(counts[writer], least[writer]);
  }
}

}  // namespace

StoreOptions small_store(OpenMode mode) {
  return {.mode = mode, .memory_budget = 8 << 20, .operator_socket = false};
}

class Workload::Witness final : public Transport {
 public:
  explicit Witness(Workload& workload) : workload_(workload) {}

  Destination destination() const override { return {"witness"}; }
  BatchLimits limits() const override { return {.keeps_order = true}; }

  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    for (Message& message : batch) {
      workload_.promises_.change([&](Promise& promise) {
        workload_.history_.published_ids[message.event.position] = message.event.id.str();
        promise.published = std::max(promise.published, message.event.position);
      });
      message.outcome = Outcome::accepted();
    }
  }

 private:
  Workload& workload_;
};

Workload::Workload(std::uint64_t seed, Shape shape) : shape_(shape) {
  std::mt19937_64 random(seed);
  for (std::size_t writer = 0; writer < writers; ++writer) {
    const std::size_t count = shape.commits_per_phase * (writer == victim ? 1 : phases);
    for (std::size_t number = 1; number <= count; ++number) {
      history_.commits[writer].push_back(
          plan_commit(writer, number, shape.has_large_events, random));
    }
  }
  history_.truncated_before = 2 + random() % (shape.commits_per_phase - 1);
}

template <class T>
bool Workload::succeeded(const Result<T>& result) {
  const std::lock_guard lock(mutex_);
  if (!result) errors_.push_back(result.error());
  return result.has_value();
}

void Workload::run(const std::string& folder) {
  if (!open(folder)) return;
  commit_phase(writers, [&] { sync(); });
  if (relay_) succeeded(relay_->drain(patiently()));
  commit_phase(victim, [&] { remove_events(); });
  close();
  if (!open(folder)) return;
  commit_phase(victim, [&] { succeeded(store_->compact()); });
  succeeded(store_->verify());
  close();
}

Image Workload::run_until_killed(const std::string& folder) {
  for (std::size_t writer = 0; writer < victim; ++writer) {
    for (auto& commit : history_.commits[writer] | std::views::drop(shape_.commits_per_phase)) {
      commit.durability = std::min(commit.durability, Durability::buffered);
    }
  }
  if (!open(folder)) throw Exception(errors_.front());
  commit_phase(writers, [] {});
  relay_.reset();
  store_->compact().value();  // so that no flush or compaction runs while the files are read
  commit_phase(victim, [&] { sync(); });
  Engine::of(*store_).writer()->files().mark().flush().value();
  Image image = read_image(folder);
  store_->close(std::chrono::steady_clock::now()).value();
  return image;
}

bool Workload::open(const std::string& folder) {
  const auto store = Store::open(folder, small_store(OpenMode::create));
  if (!succeeded(store)) return false;
  store_ = *store;
  promises_.change([](Promise& promise) { promise.is_created = true; });
  auto relay = Relay::start(*store_, std::string(relay_name), std::make_shared<Witness>(*this));
  if (succeeded(relay)) relay_ = *std::move(relay);
  return true;
}

void Workload::close() {
  const Promise before = promises_.now();
  const Position position = store_->position();
  if (succeeded(store_->close())) {
    note_durable(before, position);
  } else {
    // Deferred commits may be gone, and no writer can go on from them.
    has_failed_.fill(true);
    promises_.change([](Promise& promise) { promise.acknowledged = promise.buffered; });
  }
  relay_.reset();
  store_.reset();
}

void Workload::commit_phase(std::size_t count, const std::function<void()>& meanwhile) {
  std::vector<std::jthread> threads;
  for (std::size_t writer = 0; writer < count; ++writer) {
    const auto commit_all = [this, writer] {
      for (std::size_t done = 0; done < shape_.commits_per_phase; ++done) commit_next(writer);
    };
    if (shape_.is_concurrent) {
      threads.emplace_back(commit_all);
    } else {
      commit_all();
    }
  }
  meanwhile();
}

void Workload::commit_next(std::size_t writer) {
  if (has_failed_[writer]) return;
  Promise before = promises_.now();
  PlannedCommit& planned = history_.commits[writer][before.acknowledged[writer]++];
  Commit commit;
  for (std::size_t side = 0; side < 2; ++side) {
    if (planned.events[side].empty()) continue;
    commit.append(stream_of(writer, side), Expect::any, planned.events[side]);
  }
  for (const auto& [key, value] : planned.rows) {
    value.empty() ? commit.erase(table, key) : commit.put(table, key, value);
  }
  const auto committed = store_->commit(commit, planned.durability);
  has_failed_[writer] = !succeeded(committed);
  if (!committed) return;
  planned.position = committed->position;
  promises_.change([&](Promise& promise) {
    ++promise.acknowledged[writer];
    if (planned.durability != Durability::deferred) raise(promise.buffered, before.acknowledged);
  });
  if (planned.durability == Durability::durable) note_durable(before, committed->position);
}

void Workload::remove_events() {
  if (has_failed_[victim]) return;
  promises_.change([](Promise& promise) { promise.truncation = Stage::begun; });
  const auto truncated = truncate(
      *store_, {.stream = stream_of(victim, 0), .before_version = history_.truncated_before});
  if (succeeded(truncated) && truncated->kept == 0) {
    promises_.change([](Promise& promise) { promise.truncation = Stage::done; });
  }
  if (!shape_.has_erasure) return;
  promises_.change([](Promise& promise) { promise.erasure = Stage::begun; });
  if (succeeded(erase(*store_, {.streams = {stream_of(victim, 1)}}))) {
    promises_.change([](Promise& promise) { promise.erasure = Stage::done; });
  }
}

void Workload::sync() {
  const Promise before = promises_.now();
  if (const auto synced = store_->sync(); succeeded(synced)) note_durable(before, *synced);
}

void Workload::note_durable(const Promise& before, Position position) {
  promises_.change([&](Promise& promise) {
    raise(promise.buffered, before.acknowledged);
    raise(promise.durable, before.acknowledged);
    promise.durable_position = std::max(promise.durable_position, position);
  });
}

}  // namespace stela::testing
