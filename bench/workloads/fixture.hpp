#pragma once

#include <functional>
#include <vector>

#include "data/appends.hpp"
#include "data/digest.hpp"
#include "engines/engine.hpp"
#include "harness/run.hpp"

namespace stela::bench {

/// Streams of 100 events, one event a commit.
HistoryShape fixture_shape(const Settings& settings);

/// The folder of a closed store, as the writes of that history left it. It is built on first use
/// and then shared, so its events must not be changed or compacted.
Path fixture(const Settings& settings, const StoreEngine& engine, HistoryShape shape);

/// The same for any kind of log.
using OpenLog = std::function<std::unique_ptr<EventLog>(const Path& folder)>;
Path fixture(const Settings& settings, std::string_view kind, HistoryShape shape,
             const OpenLog& open, std::size_t in_flight);

/// A copy of the usual fixture, which this run may change.
Path copy_fixture(const Run& run, const StoreEngine& engine);
Path copy_fixture(const Run& run, const Path& fixture);

/// What reads of a history must find, worked out without any engine.
struct ExpectedDigests {
  /// For an engine that does not give a payload back as it was written.
  using Respell = std::string (*)(std::string_view payload);

  explicit ExpectedDigests(HistoryShape shape, Respell respell = nullptr);

  Digest all;
  Digest last_event;
  std::vector<Digest> by_stream;
};

}  // namespace stela::bench
