#include "removal/truncate.hpp"

#include <algorithm>

#include "base/event_rules.hpp"
#include "base/time_text.hpp"
#include "removal/needs.hpp"
#include "removal/pacer.hpp"
#include "removal/rows.hpp"
#include "store/audit.hpp"
#include "store/companion.hpp"
#include "store/removal/rewrite.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace removal {
namespace {

constexpr std::string_view stage = "removing";

/// Carries out a truncation whose tenant is settled. Each stream loses only its first events,
/// since one `Needs` serves a whole pass.
class Truncator {
 public:
  Truncator(const Store& store, const Truncation& wanted, const RemovalOptions& options)
      : store_(store), wanted_(wanted), options_(options) {}

  /// Without `counts_kept` it does not look past what it can remove.
  Result<Truncated> run(Position& done, bool counts_kept) {
    const Position last = wanted_.committed_before
                              ? STELA_TRY(last_committed_before(store_, *wanted_.committed_before))
                              : store_.position();
    for (;; result_.kept = 0) {
      needs_ = STELA_TRY(Needs::of(store_));
      const auto passed = wanted_.stream.empty() ? sweep(done, last, counts_kept) : cut(last);
      if (passed) break;
      if (passed.error().code != ErrorCode::conflict) return passed.error();
    }
    done = std::max(done, std::min(last, needs_.none_through()));
    if (options_.dry_run) return result_;
    if (wanted_.committed_before) STELA_TRY(expire_commands());
    if (removed_ > 0) STELA_TRY(trim_relay_histories(store_));
    STELA_TRY(pace(options_, "giving the disk back", 0));
    STELA_TRY(reclaim_disk(store_));
    result_.events = removed_;
    return result_;
  }

 private:
  bool covers(StreamName name) const {
    const auto starts_name = [&](const std::string& prefix) {
      return name.stream.starts_with(prefix);
    };
    if (wanted_.tenant && name.tenant != *wanted_.tenant) return false;
    if (!wanted_.stream.empty()) return name.stream == wanted_.stream;
    return wanted_.prefixes.empty() || std::ranges::any_of(wanted_.prefixes, starts_name);
  }

  /// Counts the event as it will fare, and says whether it can go.
  bool judge(const EventView& event) {
    if (!covers({event.context.tenant, event.stream})) return false;
    const std::string* reader = needs_.needed_by(event);
    ++(reader != nullptr ? result_.kept : result_.events);
    if (reader != nullptr && result_.needed_by.empty()) result_.needed_by = *reader;
    return reader == nullptr;
  }

  Result<void> remove(std::span<const Span> places, Position last) {
    if (options_.dry_run || places.empty()) return {};
    const auto is_free = [&](const EventView& event) {
      return covers({event.context.tenant, event.stream}) && needs_.needed_by(event) == nullptr;
    };
    return rewrite_events(store_,
                          {.fate = Rewrite::Fate::removed,
                           .places = places,
                           .selects = is_free,
                           .permit = [&] { return needs_.check_current(store_); },
                           .proceed = pacer(options_, stage, last)},
                          removed_);
  }

  Result<void> sweep(Position done, Position last, bool counts_kept) {
    if (options_.dry_run || counts_kept) {
      const Position after = options_.dry_run ? done : needs_.none_through();
      STELA_TRY(store_.read_all({.from = after + 1, .to = last, .skip_removed = true},
                                [&](const EventView& event) { judge(event); }));
    }
    const Span all{done + 1, std::min(last, needs_.through())};
    return all.first > all.last ? Result<void>() : remove({&all, 1}, all.last);
  }

  Result<void> cut(Position last) {
    constexpr std::size_t most_places = 1 << 16;
    ReadStream rest{.tenant = wanted_.tenant, .skip_removed = true};
    if (wanted_.before_version) rest.to = std::max<Version>(*wanted_.before_version, 1) - 1;
    std::vector<Span> places;
    do {
      places.clear();
      const auto gather = [&](const EventView& event) {
        if (event.position > last) return false;
        if (judge(event)) places.push_back({event.position, event.position});
        return places.size() < most_places;
      };
      rest.from = STELA_TRY(store_.read(wanted_.stream, rest, gather)) + 1;
      STELA_TRY(remove(places, last));
    } while (places.size() == most_places);
    return {};
  }

  Result<void> expire_commands() const {
    if (!wanted_.stream.empty()) return {};  // not worth a pass over all keys
    return edit_commands(store_, [&](std::string_view tenant, domain::CommandRecord& record) {
      const bool is_old =
          record.time < *wanted_.committed_before && covers({tenant, record.stream});
      return is_old ? Edit::dropped : Edit::none;
    });
  }

  const Store& store_;
  const Truncation& wanted_;
  const RemovalOptions& options_;
  Needs needs_;
  Truncated result_;
  std::uint64_t removed_ = 0;
};

Result<StreamName> existing_stream(const Store& store, std::string_view stream,
                                   const std::optional<std::string>& tenant) {
  const StreamName name{STELA_TRY(Tenancy::single(store, tenant)), stream};
  if (STELA_TRY(Tenancy::whole(store).version(name.stream, name.tenant)) > 0) return name;
  return make_error(ErrorCode::not_found, "there is no {}", name.quoted());
}

std::string describe(const Truncation& truncation) {
  std::string text = "every stream";
  if (!truncation.prefixes.empty()) text += " that starts with";
  for (const std::string& prefix : truncation.prefixes) text += fmt::format(" \"{}\"", prefix);
  if (truncation.tenant) text += fmt::format(" of tenant \"{}\"", *truncation.tenant);
  if (!truncation.stream.empty()) text = StreamName{*truncation.tenant, truncation.stream}.quoted();
  if (const auto version = truncation.before_version) {
    text += fmt::format(", before version {}", *version);
  }
  if (const auto time = truncation.committed_before) text += ", before " + TimeText(*time).str();
  return text;
}

Result<Truncated> run_and_sync(const Store& store, const Truncation& truncation,
                               const RemovalOptions& options) {
  Position done;
  Truncated truncated = STELA_TRY(Truncator(store, truncation, options).run(done, true));
  STELA_TRY(store.sync());
  return truncated;
}

Result<void> change_closing(const Store& store, std::string_view stream,
                            const std::optional<std::string>& tenant, std::string_view action) {
  const StreamName name = STELA_TRY(existing_stream(store, stream, tenant));
  Commit entry;
  audit(store, entry, action, name.quoted());
  return set_closed(Tenancy::whole(store), name, action != "reopen", entry);
}

}  // namespace

Result<void> apply_retention(const Store& store, Position& done, const std::stop_token& stop) {
  const Retention& retention = options_of(store).retention;
  const Truncation expired{.prefixes = retention.prefixes,
                           .committed_before = clock_of(store) - *retention.max_age};
  STELA_TRY(Truncator(store, expired, {.stop = stop}).run(done, /*counts_kept=*/false));
  return {};
}

}  // namespace removal

Result<Truncated> truncate(const Store& store, const Truncation& truncation,
                           const RemovalOptions& options) {
  Truncation wanted = truncation;
  if (!wanted.before_version && !wanted.committed_before) {
    return make_error(ErrorCode::bad_input, "a truncation needs a version or a time");
  }
  const std::array choices{!wanted.stream.empty(), !wanted.prefixes.empty(), wanted.all_streams};
  if (std::ranges::count(choices, true) != 1) {
    return make_error(ErrorCode::bad_input,
                      "a truncation takes exactly one of a stream, prefixes or all streams");
  }
  if (wanted.stream.empty()) {
    if (wanted.before_version) return make_error(ErrorCode::bad_input, "a version needs a stream");
    for (const std::string& prefix : wanted.prefixes) STELA_TRY(check_name("prefix", prefix));
    wanted.tenant = STELA_TRY(Tenancy::of_call(store, truncation.tenant));
  } else {
    wanted.tenant =
        STELA_TRY(removal::existing_stream(store, truncation.stream, truncation.tenant)).tenant;
  }
  const Store whole = Tenancy::whole(store);
  if (!options.dry_run) {
    Commit entry;
    audit(whole, entry, "truncate", removal::describe(wanted));
    STELA_TRY(whole.commit(entry, Durability::buffered));
  }
  return removal::run_and_sync(whole, wanted, options);
}

Result<Truncated> delete_stream(const Store& store, std::string_view stream,
                                const std::optional<std::string>& tenant,
                                const RemovalOptions& options) {
  const StreamName name = STELA_TRY(removal::existing_stream(store, stream, tenant));
  const Store whole = Tenancy::whole(store);
  if (!options.dry_run) STELA_TRY(removal::change_closing(store, stream, tenant, "delete"));
  Truncated truncated = STELA_TRY(removal::run_and_sync(
      whole, {.stream = std::string(stream), .tenant = std::string(name.tenant)}, options));
  if (options.dry_run) return truncated;
  Commit snapshots;
  STELA_TRY(removal::drop_snapshots(whole, name, snapshots));
  STELA_TRY(whole.commit(snapshots, Durability::durable));
  return truncated;
}

Result<void> close_stream(const Store& store, std::string_view stream,
                          const std::optional<std::string>& tenant) {
  return removal::change_closing(store, stream, tenant, "close");
}

Result<void> reopen_stream(const Store& store, std::string_view stream,
                           const std::optional<std::string>& tenant) {
  return removal::change_closing(store, stream, tenant, "reopen");
}

Position first_position(const Store& store) { return removed_through(store) + 1; }

}  // namespace stela
