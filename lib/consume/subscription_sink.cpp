#include "consume/subscription_sink.hpp"

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "delivery/table_names.hpp"
#include "store/companion.hpp"

namespace stela::consume {

using delivery::handled_table;

Result<SubscriptionSink::Mark> SubscriptionSink::Mark::decode(std::string_view key,
                                                              std::string_view row) {
  if (Mark mark; detail::decode_plain(row, mark)) return mark;
  return detail::unreadable_row(handled_table.name, key);
}

SubscriptionSink::SubscriptionSink(const Store& store, const std::optional<std::string>& name,
                                   Handler handler, const RetryPolicy& retry)
    : HandlerSink(store, name, std::move(handler), retry) {
  if (name) prefix_ = delivery::owner_prefix(*name);
}

Result<void> SubscriptionSink::start(delivery::Snapshot& /*ledger*/) {
  STELA_TRY(for_each_row(store(), handled_table, {.prefix = *prefix_},
                         [&](std::string_view key, std::string_view row) -> Result<void> {
                           const Mark& mark = marks_[std::string(key)] =
                               STELA_TRY(Mark::decode(key, row));
                           last_marked_ = std::max(last_marked_, mark.position);
                           return {};
                         }));
  return crashes()->start();
}

Result<Outcome> SubscriptionSink::deliver(const Message& message) {
  const EventView& event = message.event;
  if (!handler().takes(event.type) || is_marked(event)) return Outcome::accepted();
  std::optional<Mark> mark;
  const auto add_mark = [&](detail::Work& work) -> Result<void> {
    mark.reset();
    batch_wrote_ |= work.has_writes();
    if (!prefix_ || !work.has_writes()) return {};
    mark = {event.position, std::string(event.context.tenant), std::string(event.stream),
            event.version};
    return work.rows().set(handled_table, key_of(event), detail::encode_plain(*mark));
  };
  Outcome outcome = STELA_TRY(call(message, event, add_mark));
  if (mark && outcome.verdict == Verdict::accepted) {
    last_marked_ = std::max(last_marked_, event.position);
    const std::lock_guard lock(mutex_);
    marks_.emplace(key_of(event), std::move(*mark));
  }
  return outcome;
}

Result<void> SubscriptionSink::end_batch(std::size_t /*messages*/) {
  if (std::exchange(batch_wrote_, false) && options_of(store()).durability == Durability::durable) {
    STELA_TRY(store().sync());
  }
  return {};
}

Result<void> SubscriptionSink::after_save(const delivery::Ledger& ledger) {
  // The batch in hand may hold an event that has just been skipped, and still needs its mark.
  if (!ledger.fresh_skips().empty()) return {};
  const std::lock_guard lock(mutex_);
  Commit commit;
  for (auto next = marks_.begin(); next != marks_.end();) {
    const auto& [key, mark] = *next;
    if (mark.position > ledger.cursor().position) break;
    if (ledger.lane_of(mark.tenant, mark.stream, mark.version) != nullptr) {
      ++next;
      continue;
    }
    STELA_TRY(write_if_large(store(), commit.erase(handled_table, key)));
    next = marks_.erase(next);
  }
  if (!commit.empty()) STELA_TRY(store().commit(commit, Durability::buffered));
  return {};
}

std::string SubscriptionSink::key_of(const EventView& event) const {
  std::string key = *prefix_;
  put_sortable(key, event.position.value);
  event.id.append_to(key);  // which tells apart the events that an upcaster has made of one
  return key;
}

bool SubscriptionSink::is_marked(const EventView& event) {
  if (event.position > last_marked_) return false;
  const std::lock_guard lock(mutex_);
  return marks_.contains(key_of(event));
}

}  // namespace stela::consume
