#include "follow/draft.hpp"

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/event_content.hpp"
#include "base/scopes.hpp"
#include "base/text.hpp"
#include "base/uuid.hpp"
#include "cloudevents/payload.hpp"
#include "removal/requests.hpp"
#include "removal/rows.hpp"
#include "store/tables.hpp"
#include "transport/notices.hpp"

namespace stela::following {
namespace {

TableName owners_table(const EventView& event) {
  return {removal::owners_table, event.context.tenant};
}

/// A retry after a failover has another time and context, and binary mode keeps no types.
bool is_same_event(EventView left, EventView right) {
  if (stands_for(left, right) || stands_for(right, left)) return true;
  if (left.type == erased_type || right.type == erased_type) {
    return left.id == right.id && left.source == right.source;
  }
  left.attributes = right.attributes = {};
  left.content_type = right.content_type = {};
  return left.id == right.id && left.source == right.source && same_published_content(left, right);
}

/// Whether the store itself wrote the event, as opposed to following or importing it.
bool is_own(const EventView& event, const StoreInfo& store) {
  return event.id.chosen().empty() || event.source == store.source;
}

}  // namespace

Error stop_at(const EventView& event, std::string_view trouble, std::string_view cause) {
  const std::string_view tenant = event.context.tenant;
  return make_error(ErrorCode::diverged, "{} at version {} of the stream {}{}{}: {}", trouble,
                    event.version, excerpt(event.stream), tenant.empty() ? "" : " of the tenant ",
                    tenant.empty() ? "" : excerpt(tenant), cause);
}

Result<void> Draft::add(const EventView& event, const Sender& sender) {
  if (event.version == 0) {
    ++counts_.ignored;
    return {};
  }
  Lineage* lineage = STELA_TRY(lineage_of(sender));
  if (const auto fits =
          lineage != nullptr ? lineage->check(sender, event.position) : Result<void>();
      !fits) {
    return stop_at(event, "a fork", fits.error().message);
  }
  Stream& stream = *STELA_TRY(stream_of(event, sender));
  if (STELA_TRY(is_held(event, stream))) {
    ++counts_.repeated;
  } else if (sender.store_id == own_.id && sender.store_epoch < own_.epoch) {
    return stop_at(event, "a fork",
                   fmt::format("it is new, and from epoch {}, which this store has succeeded",
                               sender.store_epoch));
  } else {
    STELA_TRY(check_is_next(event, sender, stream));
    if (event.type == erasure_type) STELA_TRY(add_erasure(event));
    append(event, sender, stream);
  }
  if (lineage != nullptr) lineage->note(sender, event.position);
  return {};
}

const Commit& Draft::finish() {
  for (const auto& [id, lineage] : lineages_) lineage.save(commit_);
  return commit_;
}

void Draft::note_heads() {
  for (const auto& [name, stream] : streams_) {
    if (stream.sender != nullptr && !stream.sender->store_id.empty()) {
      heads_.note(*stream.added.back(), *stream.sender);
    }
  }
}

Result<Draft::Stream*> Draft::stream_of(const EventView& event, const Sender& sender) {
  const std::pair name(event.context.tenant, event.stream);
  if (const auto known = streams_.find(name); known != streams_.end()) return &known->second;
  if (heads_.is_next(event, sender)) {
    Stream left{.stored = event.version - 1, .owner = sender.store_id, .epoch = sender.store_epoch};
    return &streams_.emplace(name, std::move(left)).first->second;
  }
  Stream stream{.stored = STELA_TRY(store_.version(event.stream, event.context.tenant))};
  if (stream.stored != 0) {
    if (const auto row = STELA_TRY(store_.get(owners_table(event), event.stream))) {
      ByteReader in(*row);
      stream.epoch = static_cast<std::uint32_t>(in.varint());
      stream.owner = in.rest();
    } else if (const auto last = STELA_TRY(stored_event(event, stream.stored));
               last && is_own(*last, own_)) {
      stream.owner = own_.id;
    }
  }
  return &streams_.emplace(name, std::move(stream)).first->second;
}

Result<Lineage*> Draft::lineage_of(const Sender& sender) {
  const std::string& id = sender.store_id;
  if (id.empty()) return nullptr;
  auto known = lineages_.find(id);
  if (known == lineages_.end())
    known = lineages_.emplace(id, STELA_TRY(Lineage::load(store_, id))).first;
  return &known->second;
}

Result<std::optional<RecordedEvent>> Draft::stored_event(const EventView& of_stream,
                                                         Version version) const {
  std::optional<RecordedEvent> found;
  const ReadStream only{.from = version,
                        .to = version,
                        .tenant = std::string(of_stream.context.tenant),
                        .skip_removed = true};
  STELA_TRY(
      store_.read(of_stream.stream, only, [&](const EventView& held) { found.emplace(held); }));
  return found;
}

Result<void> Draft::add_erasure(const EventView& notice) {
  auto versions = removal::versions_in_notice(notice.data);
  if (!versions) return stop_at(notice, "a malformed erasure", versions.error().message);
  removal::add_request(commit_, {.tenant = std::string(notice.context.tenant),
                                 .streams = {std::string(notice.stream)},
                                 .versions = *std::move(versions),
                                 .through = UINT64_MAX,
                                 .id = Uuid::random().str()});
  has_erasures_ = true;
  return {};
}

Result<bool> Draft::is_held(const EventView& event, const Stream& stream) const {
  if (event.version > stream.version()) return false;
  if (event.version > stream.stored) {
    return is_same_event(event, *stream.added[event.version.value - stream.stored.value - 1]);
  }
  const auto held = STELA_TRY(stored_event(event, event.version));
  return !held || is_same_event(event, *held);
}

Result<void> Draft::check_is_next(const EventView& event, const Sender& sender,
                                  const Stream& stream) {
  const bool knows_both = !stream.owner.empty() && !sender.store_id.empty();
  if (knows_both && stream.owner != sender.store_id) {
    return stop_at(
        event, "two stores claim one stream",
        fmt::format("it belongs to {}, and the event is from {}", stream.owner, sender.store_id));
  }
  if (event.version <= stream.version()) {
    return stop_at(event, "a fork",
                   fmt::format("the event {} is not the one that this store has there",
                               excerpt(event.id.str())));
  }
  if (knows_both && sender.store_epoch < stream.epoch) {
    return stop_at(event, "a fork",
                   fmt::format("it is from epoch {}, and the stream has gone on in epoch {}",
                               sender.store_epoch, stream.epoch));
  }
  if (event.version == stream.version() + 1) return {};
  return stop_at(event, "a gap",
                 fmt::format("this store has the stream only up to version {}; the relay leaves "
                             "events out, or the topic no longer has them",
                             stream.version()));
}

void Draft::append(const EventView& event, const Sender& sender, Stream& stream) {
  commit_.append(event.stream, stream.version(), copy_of(event),
                 convert_context<Context>(event.context));
  stream.added.push_back(&event);
  stream.sender = &sender;
  ++counts_.stored;
  if (is_notice(event)) ++counts_.placeholders;
  if (sender.store_id.empty()) return;
  if (stream.owner == sender.store_id && stream.epoch == sender.store_epoch) return;
  stream.owner = sender.store_id;
  stream.epoch = sender.store_epoch;
  std::string row;
  put_varint(row, stream.epoch);
  commit_.put(owners_table(event), event.stream, row + stream.owner);
}

}  // namespace stela::following
