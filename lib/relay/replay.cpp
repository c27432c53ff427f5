#include <algorithm>
#include <utility>

#include <stela/relay/replay.hpp>

#include "base/errors.hpp"
#include "base/uuid.hpp"
#include "delivery/reader.hpp"
#include "delivery/runner.hpp"
#include "store/removal/rewrite.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

class DryRun final : public Transport {
 public:
  Destination destination() const override { return {.kind = "dry run"}; }
  BatchLimits limits() const override { return {.keeps_order = true}; }
  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    for (Message& message : batch) message.outcome.verdict = Verdict::accepted;
  }
};

/// In a dry run only the user's filter or translation can fail, and waiting will not mend those.
constexpr RetryPolicy no_retries{.max_attempts = 1,
                                 .max_probe_delay = std::chrono::milliseconds(1)};

Result<Replayed> summarize(delivery::Runner& runner, const delivery::Reader& reader, Position end) {
  const delivery::Snapshot ledger = runner.machine().ledger().snapshot();
  const Position cursor = ledger.cursor.position;
  Replayed replayed{.delivered = runner.machine().delivered(), .position = cursor};
  for (const delivery::Lane& lane : ledger.lanes) {
    replayed.undelivered += STELA_TRY(reader.count(lane, cursor));
    if (lane.troubled()) replayed.failures.push_back(lane.first_event());
  }
  replayed.finished = cursor >= end;
  return replayed;
}

}  // namespace

Result<Replayed> replay(const Store& store, std::shared_ptr<Transport> transport,
                        const ReplayOptions& options) {
  if (!std::holds_alternative<FromBeginning>(options.delivery.start)) {
    return make_error(ErrorCode::bad_input, "a replay starts at `from` or `since`, not at `start`");
  }
  if (options.dry_run) transport = std::make_shared<DryRun>();
  STELA_TRY(delivery::check_settings(options.delivery, transport.get()));
  const Position last = STELA_TRY(store.sync());
  const Position end = std::min(last, options.to.value_or(last));
  const Position first = options.from.value_or(removed_through(store) + 1);
  STELA_TRY(
      store.read_all({.from = options.from, .limit = 0}, [](const EventView&) {}));  // if removed
  const Position origin = std::min(std::max(first, Position(1)) - 1, end);
  STELA_TRY(transport->open(delivery::sender_of(store, Uuid::random().str())));

  delivery::Scope scope{
      .events = {.since = options.since, .until = options.until, .types = options.types},
      .stream = options.stream};
  scope.events.tenant = STELA_TRY(Tenancy::of_call(store, options.tenant));
  delivery::Job job{.label = "the replay",
                    .store = Tenancy::whole(store),
                    .feed = {},
                    .sink = std::move(transport),
                    .options = options.delivery,
                    .start = {.cursor = {.position = origin, .origin = origin}},
                    .end = end};
  delivery::select_after_upcasting(scope, job.options);
  const auto reader = std::make_shared<delivery::Reader>(job.store, std::move(scope));
  job.feed = reader;
  if (options.dry_run) job.options.retry = no_retries;
  std::stop_source stop;
  const std::stop_callback on_stop(options.stop, [&] { stop.request_stop(); });
  job.progress = [&](Position cursor) {
    const double fraction = static_cast<double>(cursor.value - origin.value) /
                            static_cast<double>(end.value - origin.value);
    if (!options.progress("replaying", fraction)) stop.request_stop();
  };
  Doorbell doorbell;
  delivery::Runner runner(std::move(job), doorbell);
  STELA_TRY(runner.run(stop.get_token()));

  Replayed replayed = STELA_TRY(summarize(runner, *reader, end));
  if (stop.stop_requested() && replayed.undelivered != 0) replayed.finished = false;
  if (replayed.finished) options.progress("replaying", 1);
  return replayed;
}

}  // namespace stela
