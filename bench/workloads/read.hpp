#pragma once

#include <span>
#include <string_view>

#include "harness/suite.hpp"
#include "workloads/fixture.hpp"

namespace stela::bench {

// Each throws unless it finds what was appended, and returns how many events that was.
std::uint64_t checked_load(const Loader& load, StreamNumber stream,
                           const ExpectedDigests& expected);
std::uint64_t checked_scan(EventStore& store, const ExpectedDigests& expected);

/// Loads every stream once, and then times loads of streams picked at random.
void measure_loads(Run& run, const Loader& load, const ExpectedDigests& expected);

/// Measures an engine's fixture of that shape.
using ReadWorkload = void (*)(Run&, const StoreEngine&, HistoryShape);

void load_stream(Run& run, const StoreEngine& engine, HistoryShape shape);
/// For a shape with one stream.
void load_last(Run& run, const StoreEngine& engine, HistoryShape shape);
void scan(Run& run, const StoreEngine& engine, HistoryShape shape);
void relay_drain(Run& run, const StoreEngine& engine, HistoryShape shape);
void disk(Run& run, const StoreEngine& engine, HistoryShape shape);

void add_read_workload(Suite& suite, std::string_view name, ReadWorkload workload,
                       HistoryShape shape,
                       std::span<const StoreEngine> engines = all_store_engines);

}  // namespace stela::bench
