#include "workloads/fixture.hpp"

#include <algorithm>

#include "drivers/drivers.hpp"
#include "harness/file.hpp"
#include "harness/process.hpp"

namespace stela::bench {

HistoryShape fixture_shape(const Settings& settings) {
  return {.streams = settings.streams(), .events_per_stream = 100};
}

Path fixture(const Settings& settings, const StoreEngine& engine, HistoryShape shape) {
  if (engine.filled_by != nullptr) return fixture(settings, *engine.filled_by, shape);
  if (!engine.is_shaped_by_groups) shape.is_ungrouped = false;
  // A sync for each event would take minutes, and change no record.
  const auto durability = shape.is_ungrouped ? Durability::buffered : Durability::durable;
  const auto open = [&](const Path& folder) { return engine.open(folder, durability); };
  return fixture(settings, engine.name, shape, open, engine.fixture_commits_in_flight);
}

Path fixture(const Settings& settings, std::string_view kind, HistoryShape shape,
             const OpenLog& open, std::size_t in_flight) {
  const auto name =
      fmt::format("{}-{}x{}-size{}{}", kind, shape.streams, shape.events_per_stream,
                  static_cast<int>(shape.payloads), shape.is_ungrouped ? "-ungrouped" : "");
  auto folder = settings.fixtures / name;
  const auto finished_mark = settings.fixtures / (name + ".finished");
  if (exists(finished_mark) && exists(folder)) return folder;

  std::filesystem::remove(finished_mark);
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(settings.fixtures);
  History history(shape);
  {
    const auto store = open(folder);
    if (shape.is_ungrouped) {
      drive_count(*store, history, shape.events() / shape.events_per_commit);
    } else {
      drive_async(*store, history, {.in_flight = in_flight});
    }
    // Merging starts after a second without appends. Only a tiny run does not wait for that.
    wait_until_idle(std::min(10 * settings.scale, 1.0) * Seconds(1.2));
  }
  const File mark(finished_mark, O_WRONLY | O_CREAT);
  return folder;
}

Path copy_fixture(const Run& run, const StoreEngine& engine) {
  return copy_fixture(run, fixture(run.settings(), engine, fixture_shape(run.settings())));
}

Path copy_fixture(const Run& run, const Path& fixture) {
  auto copy = run.path("store");
  std::filesystem::copy(fixture, copy, std::filesystem::copy_options::recursive);
  sync_file_system(copy);
  return copy;
}

ExpectedDigests::ExpectedDigests(HistoryShape shape, Respell respell) : by_stream(shape.streams) {
  History history(shape);
  EventView view;
  for (Append append; history.next(append);) {
    view.stream = append.stream;
    view.version = append.expected;
    for (const auto& event : append.events) {
      ++view.position;
      ++view.version;
      view.type = event.type;
      const std::string respelled = respell != nullptr ? respell(event.data) : "";
      view.data = respell != nullptr ? respelled : event.data;
      all(view);
      if (view.position == shape.events()) last_event(view);
      by_stream[append.stream_number](view);
    }
  }
}

}  // namespace stela::bench
