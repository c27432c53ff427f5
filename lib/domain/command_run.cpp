#include "domain/command_run.hpp"

#include <xxhash.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/text.hpp"
#include "domain/instance.hpp"
#include "domain/work.hpp"
#include "store/companion.hpp"

namespace stela::domain {

using detail::Work;

Result<void> CommandRun::attempt(UnitOfWork& unit) {
  record_ = {};
  instance_.reset();
  repeated_ = false;
  if (key_.empty()) return decide(unit);
  STELA_TRY(check_name("idempotency key", key_));
  Work& work = Work::of(unit);
  record_.digest = STELA_TRY(digest());
  if (const auto row = STELA_TRY(work.rows().get(work.own_table(table), key_))) {
    return recall(unit, *row);
  }
  STELA_TRY(decide(unit));
  record_.time = clock_of(work.store());
  return work.rows().set(work.own_table(table), key_, detail::encode_plain(record_));
}

Result<Appended> CommandRun::outcome(const Result<Position>& committed) const {
  const Position last = STELA_TRY(committed);
  if (record_.refusal) return refuse(*record_.refusal);
  if (instance_ && instance_->repeated_version()) {  // its events had chosen ids
    return Appended{last, *instance_->repeated_version(), true};
  }
  return Appended{record_.position.value_or(last), record_.version, repeated_};
}

Result<std::string> CommandRun::digest() const {
  const std::optional<std::string> fingerprint = command_.fingerprint(command_.command);
  if (!fingerprint) {
    return make_error(ErrorCode::bad_input,
                      "a command with an idempotency key must be a plain value, so that a repeat "
                      "can be told from another command; give it a members() function");
  }
  const std::string whole = repository_.stream(id_) + '\0' + *fingerprint;
  std::string digest;
  put_fixed(digest, XXH3_128bits(whole.data(), whole.size()));
  return digest;
}

Result<void> CommandRun::decide(UnitOfWork& unit) {
  Work& work = Work::of(unit);
  instance_ = STELA_TRY(work.load(repository_, id_));
  auto events = command_.decide(instance_->state(), command_.command);
  record_.stream = instance_->stream();
  record_.version = instance_->version();
  if (!events && events.error().code != ErrorCode::refused) return std::move(events).error();
  if (!events) record_.refusal = events.error().message;
  if (!events || events->empty()) {
    record_.position = work.store().position();
    return {};
  }
  record_.version = record_.version + events->size();
  work.append(instance_->stream(), Expect::any, *events);
  return {};
}

Result<void> CommandRun::recall(UnitOfWork& unit, std::string_view row) {
  const std::string digest = std::move(record_.digest);
  if (!detail::decode_plain(row, record_)) return detail::unreadable_row(table, key_);
  if (record_.digest != digest) {
    return make_error(ErrorCode::id_reused, "the idempotency key {} belongs to another command",
                      excerpt(key_));
  }
  repeated_ = true;
  if (record_.position) return {};
  const Work& work = Work::of(unit);
  const ReadStream its_event{.from = record_.version,
                             .to = record_.version,
                             .tenant = std::string(*work.own_table(table).tenant),
                             .skip_removed = true};
  Position position = work.store().position();
  STELA_TRY(work.store().read(record_.stream, its_event,
                              [&](const EventView& event) { position = event.position; }));
  record_.position = STELA_TRY(end_of_commit(work.store(), position));
  return {};
}

}  // namespace stela::domain
