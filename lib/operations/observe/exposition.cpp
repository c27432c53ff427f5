#include "operations/observe/exposition.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "operations/json_object.hpp"

namespace stela {
namespace {

/// The shortest text that reads back the same, in JSON and in Prometheus alike.
std::string number_text(double number) { return fmt::format("{}", number); }

void add_label(std::string& out, const Labels::value_type& label) {
  const std::string value =
      absl::StrReplaceAll(label.second, {{"\\", R"(\\)"}, {"\"", R"(\")"}, {"\n", R"(\n)"}});
  out += fmt::format("{}=\"{}\"", label.first, value);
}

void add_sample(std::string& out, const Metric& metric, std::string_view suffix, double value,
                const std::string& bound = {}) {
  std::string labels = absl::StrJoin(metric.labels, ",",
                                     [](std::string* to, auto& label) { add_label(*to, label); });
  if (!bound.empty()) add_label(labels += labels.empty() ? "" : ",", {"le", bound});
  out += fmt::format("{}{}{} {}\n", metric.name, suffix, labels.empty() ? "" : '{' + labels + '}',
                     number_text(value));
}

void add_histogram(std::string& out, const Metric& metric) {
  for (const auto& [bound, count] : metric.buckets) {
    add_sample(out, metric, "_bucket", static_cast<double>(count), number_text(bound));
  }
  add_sample(out, metric, "_bucket", static_cast<double>(metric.count), "+Inf");
  add_sample(out, metric, "_sum", metric.sum);
  add_sample(out, metric, "_count", static_cast<double>(metric.count));
}

std::string bucket_json(const Metric::Bucket& bucket) {
  return JsonObject()
      .raw("le", number_text(bucket.upper_bound))
      .number("count", bucket.count)
      .str();
}

std::string metric_json(const Metric& metric) {
  JsonObject labels;
  for (const auto& [name, value] : metric.labels) labels.text(name, value);
  JsonObject object;
  object.text("name", metric.name).text("type", to_string(metric.type)).raw("labels", labels.str());
  if (metric.type != MetricType::histogram) {
    return object.raw("value", number_text(metric.value)).str();
  }
  return object.raw("buckets", json_list(metric.buckets, bucket_json))
      .raw("sum", number_text(metric.sum))
      .number("count", metric.count)
      .str();
}

}  // namespace

std::string_view to_string(MetricType type) {
  switch (type) {
    case MetricType::counter: return "counter";
    case MetricType::gauge: return "gauge";
    case MetricType::histogram: return "histogram";
  }
  return "untyped";
}

std::string Metrics::prometheus_text() const {
  std::string text;
  std::string_view family;
  for (const Metric& metric : all) {
    if (std::exchange(family, metric.name) != metric.name) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help,
                          to_string(metric.type));
    }
    if (metric.type == MetricType::histogram) {
      add_histogram(text, metric);
    } else {
      add_sample(text, metric, "", metric.value);
    }
  }
  return text;
}

std::string to_json(const Metrics& metrics) { return json_list(metrics.all, metric_json); }

std::string to_json(const Health& health, bool is_live) {
  return JsonObject()
      .flag("live", is_live)
      .flag("ready", health.ready)
      .flag("healthy", health.healthy)
      .raw("problems", json_texts(health.problems))
      .str();
}

}  // namespace stela
