#include "removal/erase.hpp"

#include <algorithm>
#include <mutex>

#include <absl/cleanup/cleanup.h>

#include "base/event_rules.hpp"
#include "base/uuid.hpp"
#include "delivery/parked.hpp"
#include "delivery/tables.hpp"
#include "domain/reactions.hpp"
#include "removal/pacer.hpp"
#include "removal/plan.hpp"
#include "removal/projections.hpp"
#include "removal/rows.hpp"
#include "store/audit.hpp"
#include "store/commit/commit_codec.hpp"
#include "store/companion.hpp"
#include "store/removal/rewrite.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace removal {
namespace {

/// Lets one erasure run at a time, and ends it when the store closes.
struct Turn final : Companion {
  void on_commit() override {}
  void request_stop() override { closing.request_stop(); }
  void await_stop(Deadline /*deadline*/) override {}

  std::timed_mutex mutex;
  std::stop_source closing;
};

/// The steps of erasing. Each can be repeated, which is how an erasure survives a crash.
class Eraser {
 public:
  Eraser(const Store& store, const RemovalOptions& options)
      : store_(store), options_(options), plan_(store, options) {}

  /// `tag` is that of the one request whose digest it fits.
  Result<Erased> finish(Reach reach, const std::string& tag) {
    Unfinished unfinished = STELA_TRY(Unfinished::of(store_));
    if (!unfinished.requests.empty()) STELA_TRY(erase_rows(unfinished.requests, tag));
    for (const Request& request : unfinished.requests) unfinished.unpurged.push_back(request.id);
    STELA_TRY(mark(unfinished.unpurged, mark_unpurged));
    if (reach == Reach::rows || unfinished.empty()) return erased_;

    STELA_TRY(pace(options_, "rewriting files", 0));
    STELA_TRY(purge_files(
        store_, [&] { return pace(options_, "waiting for long reads and backups to end", 0); }));
    STELA_TRY(mark(unfinished.unpurged, mark_finished));
    return erased_;
  }

  Result<Erased> count(const Request& request, const std::string& tag) {
    STELA_TRY(add_to_plan(request, tag));
    return erased_;
  }

 private:
  Result<void> erase_rows(const std::vector<Request>& requests, const std::string& tag) {
    for (const Request& request : requests) {
      STELA_TRY(add_to_plan(request, request.digest_of(tag) == request.tag_digest ? tag : ""));
    }
    STELA_TRY(plan_.save());
    STELA_TRY(erase_events());
    expire_reads(store_);
    // Only now, so that whoever meets a notice and reads the stream again finds it erased.
    STELA_TRY(announce());
    STELA_TRY(clear_errors(store_, [&](StreamName name) { return plan_.has(name); }));
    STELA_TRY(clear_refusals());
    for (const Request& request : requests) {
      if (request.whole_tenant) STELA_TRY(drop_own_rows(store_, request.tenant));
    }
    STELA_TRY(renew_projections(store_, plan_, options_, erased_));
    return plan_.clear();
  }

  Result<void> add_to_plan(const Request& request, const std::string& tag) {
    STELA_TRY(plan_.add(request, tag, erased_));
    if (!request.tag_digest.empty()) erased_.unsearched = STELA_TRY(count_removed(store_));
    if (!request.versions.empty()) return {};
    Result<void> added;
    const auto selects = [&](const EventView& message) { return request.selects(message); };
    const auto note = [&](const EventView& message) {
      if (added) added = plan_.add_name({message.context.tenant, message.stream});
    };
    for (const std::string& name : STELA_TRY(delivery::Tables::names(store_))) {
      erased_.parked_messages +=
          STELA_TRY(delivery::Parked(store_, name).erase_data(selects, options_.dry_run, note));
    }
    return added;
  }

  Result<void> erase_events() {
    constexpr std::size_t most_places = 1 << 20;
    std::vector<Span> places;
    erased_.events = 0;
    const auto erase_places = [&]() -> Result<void> {
      std::ranges::sort(places, {}, &Span::first);
      const Rewrite rewrite{.fate = Rewrite::Fate::erased,
                            .places = places,
                            .proceed = pacer(options_, "erasing", store_.position())};
      STELA_TRY(rewrite_events(store_, rewrite, erased_.events));
      places.clear();
      return {};
    };
    STELA_TRY(plan_.for_each([&](StreamName name, const StreamPlan& plan) -> Result<void> {
      for (const auto& [first, last] : plan.versions) {
        Result<void> erased;
        const ReadStream range{
            .from = first, .to = last, .tenant = std::string(name.tenant), .skip_removed = true};
        STELA_TRY(store_.read(name.stream, range, [&](const EventView& event) {
          places.push_back({event.position, event.position});
          return places.size() < most_places || (erased = erase_places());
        }));
        STELA_TRY(erased);
      }
      return {};
    }));
    return erase_places();
  }

  Result<void> announce() {
    domain::CacheEra& era = domain::Reactions::of(store_).cache_era();
    bool has_turned = false;
    const absl::Cleanup at_end = [&] {
      if (has_turned) era.turn();
    };
    Commit commit;
    STELA_TRY(plan_.for_each([&](StreamName name, StreamPlan& plan) -> Result<void> {
      if (!std::exchange(plan.needs_notice, false)) return {};
      if (!STELA_TRY(is_followed(store_, name))) {
        CommitCodec::append(commit, name.stream, Expect::any, notices_of(plan.versions),
                            {.tenant = name.tenant});
      } else if (!std::exchange(has_turned, true)) {
        era.turn();
      }
      Plan::put(commit, name, plan);
      ++erased_.streams;
      return write_if_large(store_, commit);
    }));
    STELA_TRY(store_.commit(commit, Durability::buffered));
    // With the notice's version taken, or the era turned, no snapshot of the old state can be
    // stored any more.
    commit.clear();
    STELA_TRY(plan_.for_each([&](StreamName name, const StreamPlan&) -> Result<void> {
      STELA_TRY(drop_snapshots(store_, name, commit));
      return write_if_large(store_, commit);
    }));
    STELA_TRY(store_.commit(commit, Durability::buffered));
    return {};
  }

  Result<void> clear_refusals() const {
    const auto clear = [&](std::string_view tenant, domain::CommandRecord& record) -> Result<Edit> {
      if (!record.refusal || !STELA_TRY(plan_.has({tenant, record.stream}))) return Edit::none;
      record.refusal = "the reason has been erased";
      return Edit::changed;
    };
    return edit_commands(store_, clear);
  }

  Result<void> mark(const std::vector<std::string>& ids,
                    void (*set)(Commit&, std::string_view)) const {
    if (ids.empty()) return {};
    Commit commit;
    for (const std::string& id : ids) {
      set(commit, id);
      STELA_TRY(write_if_large(store_, commit));
    }
    STELA_TRY(store_.commit(commit, Durability::durable));
    return {};
  }

  const Store& store_;
  const RemovalOptions& options_;
  Plan plan_;
  Erased erased_;
};

/// Stores `first` once it is this caller's turn.
Result<Erased> finish_in_turn(const Store& store, Reach reach, RemovalOptions options,
                              const Commit& first, const std::string& tag) {
  const auto turn = std::static_pointer_cast<Turn>(
      STELA_TRY(find_or_attach(store, "erasure", std::make_shared<Turn>())));
  std::stop_source stop;
  const std::stop_callback when_asked(options.stop, [&] { stop.request_stop(); });
  const std::stop_callback at_closing(turn->closing.get_token(), [&] { stop.request_stop(); });
  options.stop = stop.get_token();
  const auto finish = [&]() -> Result<Erased> {
    std::unique_lock lock(turn->mutex, std::defer_lock);
    while (!lock.try_lock_for(std::chrono::milliseconds(100))) {
      STELA_TRY(pace(options, "waiting for another erasure", 0));
    }
    STELA_TRY(store.commit(first, Durability::durable));
    return Eraser(store, options).finish(reach, tag);
  };
  Result<Erased> erased = finish();
  if (erased || erased.error().code != ErrorCode::cancelled || !turn->closing.stop_requested()) {
    return erased;
  }
  return Error{ErrorCode::closed, erased.error().message};
}

Result<Request> request_for(const Store& store, const Erasure& erasure) {
  if (int{!erasure.streams.empty()} + int{!erasure.tag.empty()} + int{erasure.whole_tenant} != 1) {
    return make_error(ErrorCode::bad_input, "an erasure takes streams, a tag or a whole tenant");
  }
  Request request{.tenant = std::string(STELA_TRY(Tenancy::single(store, erasure.tenant))),
                  .streams = erasure.streams,
                  .whole_tenant = erasure.whole_tenant,
                  .through = store.position(),
                  .id = Uuid::random().str()};
  if (erasure.whole_tenant || !request.tenant.empty()) {
    STELA_TRY(check_name("tenant", request.tenant));
  }
  if (!erasure.tag.empty()) {
    STELA_TRY(check_name("tag", erasure.tag));
    request.tag_digest = request.digest_of(erasure.tag);
  }
  std::ranges::sort(request.streams);
  request.streams.erase(std::ranges::unique(request.streams).begin(), request.streams.end());
  return request;
}

/// A mistyped name must not pass for an erasure that was carried out.
Result<void> check_streams_exist(const Store& store, const Request& request) {
  const RemovalOptions only_count{.dry_run = true};
  for (const std::string& stream : request.streams) {
    if (STELA_TRY(store.version(stream, request.tenant)) > 0) continue;
    const Request one{.tenant = request.tenant, .streams = {stream}};
    if (STELA_TRY(Eraser(store, only_count).count(one, {})).parked_messages > 0) continue;
    return make_error(ErrorCode::not_found, "there is no {}",
                      StreamName{request.tenant, stream}.quoted());
  }
  return {};
}

}  // namespace

std::string describe(const Request& request) {
  std::string text = request.whole_tenant ? "everything" : request.streams.empty() ? "a tag" : "";
  for (const std::string& stream : request.streams) {
    text += fmt::format("{}stream \"{}\"", text.empty() ? "" : ", ", stream);
  }
  return request.tenant.empty() ? text : fmt::format("{} of tenant \"{}\"", text, request.tenant);
}

Result<Erased> finish_erasures(const Store& store, Reach reach, const RemovalOptions& options) {
  return finish_in_turn(store, reach, options, {}, {});
}

Result<Erased> reapply_erasures(const Store& store, std::string_view exported) {
  STELA_TRY(import_requests(store, exported));
  return finish_erasures(store, Reach::files);
}

}  // namespace removal

Result<Erased> erase(const Store& store, const Erasure& erasure, const RemovalOptions& options) {
  if (is_reading_here()) {
    return make_error(ErrorCode::bad_input, "an erasure would wait for the read that it is within");
  }
  const removal::Request request = STELA_TRY(removal::request_for(store, erasure));
  const Store whole = Tenancy::whole(store);
  STELA_TRY(removal::check_streams_exist(whole, request));
  if (options.dry_run) return removal::Eraser(whole, options).count(request, erasure.tag);
  Commit commit;
  removal::add_request(commit, request);
  audit(whole, commit, "erase", removal::describe(request));
  return removal::finish_in_turn(whole, removal::Reach::files, options, commit, erasure.tag);
}

}  // namespace stela
