#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

namespace stela {

enum class MetricType { counter, gauge, histogram };

/// The type's name as spelled above.
std::string_view to_string(MetricType type);

using Labels = std::map<std::string, std::string>;

/// One Prometheus series, or the series of one histogram.
struct Metric {
  struct Bucket {
    double upper_bound = 0;
    /// Of all observations up to the bound.
    std::uint64_t count = 0;
  };

  std::string_view name{};
  std::string_view help{};
  MetricType type = MetricType::gauge;
  Labels labels{};
  /// Of a counter or gauge.
  double value = 0;

  // Of a histogram. `count` stands for the bucket without a bound.
  std::vector<Bucket> buckets{};
  double sum = 0;
  std::uint64_t count = 0;
};

/// A store's metrics at one moment.
struct Metrics {
  /// Those of one name are together.
  std::vector<Metric> all{};

  /// The first of that name which has all of `labels`, or null.
  const Metric* find(std::string_view name, const Labels& labels = {}) const&;
  const Metric* find(std::string_view name, const Labels& labels = {}) const&& = delete;

  /// What to answer a scrape with, as `prometheus_content_type`.
  std::string prometheus_text() const;
};

inline constexpr std::string_view prometheus_content_type =
    "text/plain; version=0.0.4; charset=utf-8";

/// Counters start at 0 when the store is opened or a relay is started. A read-only store has only
/// the metrics that its files show. It waits no longer than `patience` for those, so a stuck disk
/// does not hold up a scrape. Thread-safe. A tenant's handle is refused.
Result<Metrics> metrics(const Store& store,
                        std::chrono::milliseconds patience = std::chrono::seconds(2));

}  // namespace stela
