#include "store/stream_heads.hpp"

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "store/stream_reads.hpp"

namespace stela {
namespace {

/// With the table's empty slots and the allocator's overhead.
std::size_t entry_bytes(std::string_view prefix) { return 96 + prefix.size(); }

}  // namespace

StreamHeads::StreamHeads(const View& view, std::uint64_t streams, std::size_t max_bytes)
    : database_(view.database),
      identity_(view.identity),
      streams_(streams),
      max_bytes_(max_bytes) {}

Result<Version> StreamHeads::get(std::string_view prefix) {
  if (const auto found = versions_.find(to_absl(prefix)); found != versions_.end()) {
    return found->second;
  }
  if (versions_.size() == streams_) return Version(0);  // every stream is here, so this one is new
  const Version version =
      STELA_TRY(stream_version({database_, identity_, UINT64_MAX}, StreamName::of(prefix)));
  if (version > 0) {
    versions_.emplace(prefix, version);
    bytes_ += entry_bytes(prefix);
  }
  return version;
}

void StreamHeads::set(std::string_view prefix, Version version) {
  const auto found = versions_.find(to_absl(prefix));
  if (found == versions_.end()) {
    if (version == 0) return;
    versions_.emplace(prefix, version);
    bytes_ += entry_bytes(prefix);
    ++streams_;
  } else if (version > 0) {
    found->second = version;
  } else {
    versions_.erase(found);
    bytes_ -= entry_bytes(prefix);
    --streams_;
  }
}

void StreamHeads::trim() {
  if (bytes_ <= max_bytes_) return;
  // The table's order is as good as random, and a hit then needs no bookkeeping.
  auto victim = versions_.find(next_victim_);
  while (bytes_ > max_bytes_) {
    if (victim == versions_.end()) victim = versions_.begin();
    bytes_ -= entry_bytes(victim->first);
    versions_.erase(victim++);
  }
  if (victim != versions_.end()) next_victim_ = victim->first;
}

}  // namespace stela
