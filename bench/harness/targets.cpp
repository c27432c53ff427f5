#include "harness/targets.hpp"

#include <stela/store/store.hpp>

namespace stela::bench {
namespace {

using enum Bound;

Target faster(const std::string& workload, double factor, const std::string& engine) {
  return {{workload + "/stela"}, at_least, factor, {workload + "/" + engine}};
}

Target below_sqlite(const std::string& workload, const std::string& counter, double factor) {
  return {{workload + "/stela", counter}, at_most, factor, {workload + "/sqlite", counter}};
}

/// Against a counter of the same run, whose name has a prefix.
Target within(const std::string& workload, const std::string& counter, double factor,
              const std::string& prefix) {
  return {{workload + "/stela", counter}, at_most, factor, {workload + "/stela", prefix + counter}};
}

/// Against the same work on raw bytes, or a bare append, in the same run.
Target near_raw(const std::string& workload, double factor) {
  return {{workload + "/stela"}, at_least, factor, {workload + "/stela", "raw_items_per_second"}};
}

Target capped(const std::string& workload, const std::string& counter, double most) {
  return {{workload + "/stela", counter}, at_most, most};
}

Target beside_sqlite(const std::string& workload, const std::string& counter = Figure{}.counter) {
  return {{workload + "/stela", counter}, none, 0, {workload + "/sqlite", counter}};
}

}  // namespace

std::vector<Target> targets() {
  const double memory_mib = 1.25 * static_cast<double>(StoreOptions{}.memory_budget >> 20);
  const std::string base = "scale_base/stela";
  return {
      faster("durable_1", 0.95, "limit"),
      faster("durable_8", 0.95, "limit"),
      faster("durable_64", 3.2, "sqlite"),
      faster("durable_async", 7, "sqlite"),
      faster("durable_batch", 5.5, "sqlite"),
      faster("buffered_1", 6, "sqlite"),
      below_sqlite("buffered_1", "p999_us", 0.01),
      faster("load_stream", 5, "sqlite"),
      faster("scan", 3.6, "sqlite"),
      faster("relay_drain", 10, "sqlite"),
      faster("relay_kafka", 0.8, "client"),
      faster("relay_rabbitmq", 0.8, "client"),
      faster("relay_nats", 0.8, "client"),
      faster("relay_http", 0.8, "client"),

      within("publish_latency", "p50_us", 1.5, "append_"),
      within("publish_latency", "p99_us", 2, "append_"),
      below_sqlite("steady_rate", "p999_us", 0.1),
      capped("steady_rate", "max_us", 100'000),
      within("during_replay", "p99_us", 2, "undisturbed_"),
      within("during_drain", "p99_us", 2, "undisturbed_"),
      within("during_backup", "p99_us", 2, "undisturbed_"),
      within("during_erasure", "p99_us", 2, "undisturbed_"),

      capped("endurance", "resident_mib", memory_mib),
      capped("backlog", "resident_mib", memory_mib),
      capped("held", "resident_mib", memory_mib),
      {{"held/stela"}, at_least, 0.9, {"held/stela", "unheld_items_per_second"}},

      capped("scale_base", "resident_mib", memory_mib),
      capped("scale_base", "reopen_ms", 60),
      {{"scale_events/stela"}, at_least, 0.7, {base}},
      capped("scale_events", "resident_mib", memory_mib),
      {{"scale_events/stela", "reopen_ms"}, at_most, 2, {base, "reopen_ms"}},
      {{"scale_streams/stela"}, at_least, 0.7, {base}},
      capped("scale_streams", "resident_mib", memory_mib),
      {{"scale_streams/stela", "reopen_ms"}, at_most, 2, {base, "reopen_ms"}},
      capped("scale_streams", "reopen_ms", 60),

      within("replay_by_time", "p50_us", 2, "small_"),
      within("read_by_type", "p50_us", 2, "small_"),
      within("read_by_tag", "p50_us", 2, "small_"),
      below_sqlite("disk", "bytes_per_event", 0.7),
      capped("idle", "wakeups", 0),
      faster("import", 2, "sqlite"),
      faster("read_json", 2, "sqlite"),

      near_raw("typed_durable", 0.9),
      near_raw("typed_buffered", 0.9),
      near_raw("typed_load", 0.9),
      near_raw("no_upcast", 0.97),
      {{"render_json/stela"}, at_least, 1e6},

      near_raw("command_cached", 0.9),
      faster("command_cached", 2, "sqlite"),
      faster("command_cold", 2, "sqlite"),
      faster("command_snapshot", 2, "sqlite"),
      faster("command_contended", 2, "sqlite"),
      faster("command_async", 2, "sqlite"),
      faster("transfer", 2, "sqlite"),
      faster("conditional_append", 2, "sqlite"),
      faster("tag_read", 2, "sqlite"),
      faster("projection_rebuild", 2, "sqlite"),
      within("during_rebuild", "p99_us", 2, "undisturbed_"),

      faster("tiny_append", 2, "sqlite"),
      faster("tiny_load", 2, "sqlite"),
      faster("tiny_scan", 2, "sqlite"),
      beside_sqlite("huge_append"),
      beside_sqlite("huge_load"),
      beside_sqlite("huge_scan"),
      faster("long_append", 2, "sqlite"),
      faster("long_load", 2, "sqlite"),
      beside_sqlite("long_last"),
      beside_sqlite("cold_load"),
      beside_sqlite("cold_scan"),
      faster("ungrouped_load", 2, "sqlite"),
      faster("ungrouped_scan", 2, "sqlite"),
      faster("ungrouped_drain", 2, "sqlite"),
      beside_sqlite("ungrouped_disk", "uncompacted_bytes_per_event"),
      beside_sqlite("ungrouped_disk", "bytes_per_event"),
      faster("chosen_ids", 2, "sqlite"),
      faster("tagged", 2, "sqlite"),
      beside_sqlite("many_relays"),
      beside_sqlite("many_relays_async"),
      beside_sqlite("readers_and_writers"),
      beside_sqlite("readers_and_writers", "p99_us"),
      beside_sqlite("readers_and_writers", "read_items_per_second"),
  };
}

}  // namespace stela::bench
