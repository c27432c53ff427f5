#include <algorithm>

#include <stela/operations/metrics.hpp>

#include "base/errors.hpp"
#include "delivery/table_names.hpp"
#include "operations/observe/observation.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

double in_seconds(std::chrono::nanoseconds duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Adds metrics that share their labels.
class Sheet {
 public:
  explicit Sheet(std::vector<Metric>& all, Labels labels = {})
      : all_(all), labels_(std::move(labels)) {}

  Sheet with(const std::string& label, std::string_view value) const {
    Sheet narrower = *this;
    narrower.labels_[label] = value;
    return narrower;
  }

  void gauge(std::string_view name, auto value, std::string_view help) const {
    all_.push_back({name, help, MetricType::gauge, labels_, static_cast<double>(value)});
  }
  void counter(std::string_view name, auto value, std::string_view help) const {
    all_.push_back({name, help, MetricType::counter, labels_, static_cast<double>(value)});
  }

  void histogram(std::string_view name, const SizeHistogram& sizes, std::string_view help) const {
    add(name, help, sizes, 1);
  }
  void histogram(std::string_view name, const DurationHistogram& durations,
                 std::string_view help) const {
    add(name, help, durations, std::nano::den);
  }

 private:
  void add(std::string_view name, std::string_view help, const Histogram& histogram,
           double unit) const {
    Metric& metric = all_.emplace_back(Metric{name, help, MetricType::histogram, labels_});
    for (const std::uint64_t bound : histogram.bounds()) {
      metric.count += histogram.count_in(metric.buckets.size());
      metric.buckets.push_back({static_cast<double>(bound) / unit, metric.count});
    }
    metric.count += histogram.count_in(metric.buckets.size());
    metric.sum = static_cast<double>(histogram.sum()) / unit;
  }

  std::vector<Metric>& all_;
  Labels labels_;
};

double age(std::optional<Time> since, Time now) {
  // In floating point, since a sender's time may be centuries off.
  return since ? std::max(0.0, in_seconds(now.time_since_epoch()) -
                                   in_seconds(since->time_since_epoch()))
               : 0;
}

void add_commits(const Sheet& sheet, const CommitMeters& commits, const WriteStalls& stalls) {
  sheet.histogram("stela_commit_duration_seconds", commits.durations,
                  "Time from a commit group's first request to its acknowledgement, per commit.");
  sheet.histogram("stela_commit_group_size", commits.group_sizes, "Commits written together.");
  sheet.counter("stela_commit_conflicts_total", commits.count_of(ErrorCode::conflict),
                "Commits refused because what they expected had changed.");
  // These are there from the start, so that a rate sees the first failure.
  constexpr std::array expected{ErrorCode::busy, ErrorCode::disk_full, ErrorCode::write_failed,
                                ErrorCode::outcome_unknown};
  for (std::size_t number = 0; number < commits.errors.size(); ++number) {
    const auto code = static_cast<ErrorCode>(number);
    const std::uint64_t count = commits.count_of(code);
    if (code == ErrorCode::conflict || (count == 0 && std::ranges::count(expected, code) == 0)) {
      continue;
    }
    sheet.with("code", to_string(code))
        .counter("stela_commit_errors_total", count, "Commits that failed, conflicts aside.");
  }
  sheet.counter("stela_write_stalls_total", stalls.count,
                "Times that writes were slowed for flushes or compactions to catch up.");
  sheet.counter("stela_write_stall_seconds_total", in_seconds(stalls.time),
                "Time for which writes were slowed.");
}

void add_disk(const Sheet& sheet, const Survey& survey) {
  sheet.gauge("stela_disk_used_bytes", survey.used_bytes, "Size of the store's files.");
  sheet.gauge("stela_disk_free_bytes", survey.space.free_bytes, "Room on the store's volume.");
  sheet.gauge("stela_disk_min_free_bytes", survey.space.reserve_bytes,
              "Room below which appends are refused.");
}

std::string_view kind_of(const RelayStatus& relay) {
  const std::string_view kind = relay.destination.kind;
  return kind == delivery::inbox_kind || kind == "subscription" ? kind : "relay";
}

void add_backlog(const Sheet& sheet, const RelayStatus& relay, Time now) {
  sheet.gauge("stela_pending_events", relay.pending, "Events that wait for their turn or a retry.");
  sheet.gauge("stela_oldest_pending_age_seconds", age(relay.pending_since, now),
              "Time since the oldest pending event was committed; 0 if there is none.");
  sheet.gauge("stela_held_events", relay.held, "Events behind a failing one of their stream.");
  sheet.gauge("stela_dead_letters", relay.dead, "Events that wait for an operator.");
  sheet.gauge("stela_paused", relay.paused, "1 while an operator has paused delivery.");
}

void add_projection(const Sheet& sheet, const ProjectionStatus& projection, Position last) {
  const auto add = [&](const std::optional<ProjectionStatus::Build>& build, const char* role) {
    if (!build) return;
    const Sheet own = sheet.with("name", projection.name).with("build", role);
    own.gauge("stela_projection_lag_events", last.value - std::min(last, build->position).value,
              "Events past the projection's checkpoint.");
    own.gauge("stela_projection_failed", !build->error.empty(), "1 if an error has stopped it.");
  };
  add(projection.live, "live");
  add(projection.next, "next");
}

void add_status(const Sheet& sheet, const StoreStatus& status) {
  for (const RelayStatus& relay : status.relays) {
    const Sheet own = sheet.with("kind", kind_of(relay)).with("name", relay.name);
    add_backlog(own, relay, status.time);
    if (status.service.may_be_sending(relay)) {
      own.gauge("stela_destination_up", !relay.outage_since,
                "0 while the broker, or a handler, takes nothing.");
    }
    if (status.service.is_known()) {
      own.gauge("stela_running", relay.running, "1 while the store's service runs it.");
    }
  }
  for (const ProjectionStatus& projection : status.projections) {
    add_projection(sheet, projection, status.store.position);
  }
}

void add_delivery(const Sheet& sheet, std::string_view noun, const delivery::Meters& meters) {
  sheet.counter("stela_delivered_total", meters.count_of(Verdict::accepted),
                "Events that the transport or handler accepted.");
  for (const auto& [verdict, name] :
       {std::pair{Verdict::failed, "failed"}, std::pair{Verdict::rejected, "rejected"},
        std::pair{Verdict::unsendable, "unsendable"},
        std::pair{Verdict::unavailable, "unavailable"}, std::pair{Verdict::gone, "gone"}}) {
    sheet.with("verdict", name)
        .counter("stela_delivery_errors_total", meters.count_of(verdict),
                 "Attempts to deliver an event that did not succeed.");
  }
  sheet.counter("stela_dead_lettered_total", meters.dead_letters.value(),
                "Events that became dead letters.");
  sheet.counter("stela_outages_total", meters.outages.value(), "Outages that began.");
  if (noun == "relay") {
    sheet.histogram("stela_delivery_duration_seconds", meters.sends,
                    "Time from sending a batch to the broker's last answer.");
  } else {
    sheet.histogram("stela_handler_duration_seconds", meters.handlings,
                    "Time of one call of a handler, with its commit.");
  }
}

void add_reception(const Sheet& sheet, const consume::Reception& reception, Time now) {
  sheet.gauge("stela_source_up", reception.trouble.empty(),
              "0 while the source cannot read from its broker.");
  sheet.counter("stela_consumer_received_total", reception.received, "Messages from the broker.");
  sheet.gauge("stela_consumer_unacknowledged_messages", reception.unacknowledged,
              "Messages that were fetched, and are not yet handled or stored.");
  sheet.gauge("stela_consumer_lag_seconds", age(reception.waiting_since, now),
              "Age of the first unacknowledged message, by its event's time; 0 if there is none.");
}

}  // namespace

Result<Metrics> metrics(const Store& store, std::chrono::milliseconds patience) {
  if (Tenancy::bound(store)) {
    return make_error(ErrorCode::bad_input,
                      "metrics are of the whole store, so a tenant's handle cannot read them");
  }
  const Observation observed = STELA_TRY(observe(store, patience));
  std::vector<Metric> all;
  const Sheet sheet(all);
  const Health health = health_of(observed);
  sheet.gauge("stela_ready", health.ready, "1 while the store takes appends.");
  sheet.gauge("stela_healthy", health.healthy, "1 while nothing needs an operator.");
  sheet.gauge("stela_service_up", is_live(store), "1 if a running service gave these figures.");
  const StoreInfo& info = observed.status.store;
  sheet.counter("stela_events_total", info.position.value, "Events ever appended to the store.");
  sheet.gauge("stela_streams", info.streams, "Streams in the store.");
  if (observed.vitals.commits) add_commits(sheet, *observed.vitals.commits, observed.vitals.stalls);
  if (observed.survey) add_disk(sheet, **observed.survey);
  add_status(sheet, observed.status);
  for (const auto& [name, noun, meters] : observed.deliveries) {
    add_delivery(sheet.with("kind", noun).with("name", name), noun, *meters);
  }
  for (const consume::Reception& reception : observed.receptions) {
    if (!reception.failure.empty()) continue;
    add_reception(sheet.with("kind", reception.kind).with("name", reception.name), reception,
                  observed.status.time);
  }
  const auto series = [](const Metric& metric) { return std::tie(metric.name, metric.labels); };
  std::ranges::sort(all, {}, series);
  // Two followers can have topics of one name, and Prometheus takes no series twice.
  all.erase(std::ranges::unique(all, {}, series).begin(), all.end());
  return Metrics{std::move(all)};
}

const Metric* Metrics::find(std::string_view name, const Labels& labels) const& {
  const auto found = std::ranges::find_if(all, [&](const Metric& metric) {
    return metric.name == name && std::ranges::includes(metric.labels, labels);
  });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace stela
