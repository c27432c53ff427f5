#include "operations/import/piece_writer.hpp"

#include "base/errors.hpp"
#include "schema/registry.hpp"
#include "store/spans.hpp"

namespace stela {
namespace {

/// Small enough to stay in the processor's cache while it is committed.
constexpr std::size_t piece_bytes = 128 << 10;

}  // namespace

Result<void> PieceWriter::add_schemas(std::span<const schema::History> histories) {
  return schema::merge_histories(store_, histories);
}

Result<void> PieceWriter::add(const IncomingEvent& incoming) {
  gathering_.append(incoming.stream, Expect::any, incoming.event, incoming.context);
  return gathering_.bytes() < piece_bytes ? Result<void>() : send();
}

Result<void> PieceWriter::finish() {
  STELA_TRY(send());
  STELA_TRY(await());
  STELA_TRY(store_.sync());
  return {};
}

Result<void> PieceWriter::send() {
  STELA_TRY(await());
  STELA_TRY(gathering_.check());
  if (gathering_.empty()) return {};
  const std::size_t events = gathering_.events();
  auto done = std::make_shared<std::promise<Result<void>>>();
  auto outcome = done->get_future();
  const Untraced as_they_are;
  STELA_TRY(store_.commit_async(
      gathering_,
      [done](Result<Committed> committed) {
        done->set_value(committed ? Result<void>() : std::move(committed).error());
      },
      Durability::deferred));
  outcome_ = std::move(outcome);
  events_in_flight_ = events;
  gathering_.clear();
  return {};
}

Result<void> PieceWriter::await() {
  if (!outcome_.valid()) return {};
  STELA_TRY(outcome_.get());
  stored_ += events_in_flight_;
  return {};
}

}  // namespace stela
