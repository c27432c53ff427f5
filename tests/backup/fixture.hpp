#pragma once

#include <filesystem>
#include <map>
#include <random>

#include <fmt/core.h>

#include <stela/store/backup.hpp>

#include "store/engine.hpp"
#include "store/removal/rewrite.hpp"
#include "support/stores.hpp"

namespace stela::testing {

namespace fs = std::filesystem;
using Catch::Contains;

inline Store open_at(const std::string& path, StoreOptions options = {}) {
  options.memory_budget = small_budget;
  return Store::open(path, std::move(options)).value();
}

/// All that a reader can see of each event, and each row of the table "notes".
inline Texts contents(const Store& store, ReadAll selection = {}) {
  selection.skip_removed = true;
  Texts lines;
  for (const EventView& event : events_of(store, selection)) {
    lines.push_back(fmt::format("{} {}/{}@{} {} {} {} {} {}", event.position.value,
                                event.context.tenant, event.stream, event.version.value, event.type,
                                event.id.str(), event.commit_time.time_since_epoch().count(),
                                event.tags.size(), event.data));
  }
  store
      .scan("notes", {},
            [&](std::string_view key, std::string_view row) {
              lines.push_back(fmt::format("{}={}", key, row));
            })
      .value();
  return lines;
}

inline std::map<std::string, std::string> files_in(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().filename() != "stela.lock") {
      files[fs::relative(entry.path(), folder)] = read_file(entry.path());
    }
  }
  return files;
}

inline Texts names_in(const std::string& folder) {
  Texts names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

inline void flip(const std::string& path, std::size_t offset) {
  std::string bytes = read_file(path);
  bytes.at(offset) ^= 4;
  write_file(path, bytes);
}

inline void flush(const Store& store) {
  Engine::of(store).with_view([](const View& view) { return view.database.flush(); }).value();
}

/// Commits of three events in two of 20 streams, with payloads that do not compress.
inline void fill(const Store& store, int commits) {
  std::mt19937_64 random(store.position().value);
  const auto next_event = [&] {
    Event event = event_with("");
    while (event.data.size() < 200) event.data += fmt::format("{:x}", random());
    if (random() % 3 == 0) event.id = fmt::format("id-{}", random());
    if (random() % 5 == 0) event.tags = {"tag"};
    return event;
  };
  for (int done = 0; done < commits; ++done) {
    Commit commit;
    commit.append(fmt::format("a-{}", random() % 10), Expect::any, {next_event(), next_event()});
    commit.append(fmt::format("b-{}", random() % 10), Expect::any, next_event(), {.tenant = "t"});
    store.commit(commit, Durability::buffered).value();
  }
}

/// What retention or erasure does to the events up to `last` in streams that start with `prefix`.
inline void rewrite(const Store& store, Rewrite::Fate fate, Position last,
                    std::string_view prefix = "") {
  const Span place{1, last};
  const auto selects = [&](const EventView& event) { return event.stream.starts_with(prefix); };
  std::uint64_t changed = 0;
  rewrite_events(store, {fate, {&place, 1}, selects}, changed).value();
}

inline std::string joined(const Texts& notes) {
  std::string text;
  for (const std::string& note : notes) text += note + '\n';
  return text;
}

/// While it lives, each read of the file fails as on a bad sector.
struct BadSector {
  explicit BadSector(const std::string& path);
  BadSector(const BadSector&) = delete;
  ~BadSector();
};

struct Shelved {
  TempFolder folder;
  std::string path = folder / "db";
  std::string backups = folder / "backups";
  std::string target = folder / "restored";
  std::atomic<Time> now = seconds_after_epoch(1000);
  Store store = open_at(path, {.clock = [this] { return now.load(); }});

  /// The restored store, which is sound.
  Store restored(const RestoreOptions& options = {}) const {
    fs::remove_all(target);
    restore(backups, target, options).value();
    Store opened = open_at(target);
    opened.verify().value();
    return opened;
  }
};

}  // namespace stela::testing
