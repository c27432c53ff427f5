#include "operations/import/piece_writer.hpp"

#include "base/errors.hpp"

namespace stela {
namespace {

constexpr std::size_t piece_bytes = 1 << 20;

}  // namespace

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
  std::swap(gathering_, in_flight_);
  gathering_.clear();
  outcome_ = std::async(std::launch::async, [this]() -> Result<void> {
    STELA_TRY(store_.commit(in_flight_, Durability::buffered));
    return {};
  });
  return {};
}

Result<void> PieceWriter::await() {
  if (!outcome_.valid()) return {};
  STELA_TRY(outcome_.get());
  stored_ += in_flight_.events();
  return {};
}

}  // namespace stela
