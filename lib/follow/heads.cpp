#include "follow/heads.hpp"

#include "base/bytes.hpp"

namespace stela::following {
namespace {

constexpr std::size_t max_bytes = 16 << 20;

}  // namespace

bool Heads::is_next(const EventView& event, const Sender& sender) {
  const Version* last = versions_.find(key_of(event, sender));
  return last != nullptr && event.version == *last + 1;
}

void Heads::note(const EventView& event, const Sender& sender) {
  const std::string_view key = key_of(event, sender);
  if (Version* last = versions_.find(key)) {
    *last = event.version;
    return;
  }
  while (versions_.bytes() > max_bytes && !versions_.empty()) versions_.drop_oldest();
  versions_.add(key, event.version);
}

bool Heads::forget() {
  if (versions_.empty()) return false;
  versions_ = VersionCache();
  return true;
}

std::string_view Heads::key_of(const EventView& event, const Sender& sender) {
  key_.clear();
  put_text(key_, sender.store_id);
  put_varint(key_, sender.store_epoch);
  put_text(key_, event.context.tenant);
  return key_.append(event.stream);
}

}  // namespace stela::following
