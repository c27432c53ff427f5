#include "delivery/window.hpp"

#include <bit>

#include <xxhash.h>

namespace stela::delivery {
namespace {

constexpr std::uint32_t no_parcel = UINT32_MAX;

bool same_stream(const EventView& left, const EventView& right) {
  return left.stream == right.stream && left.context.tenant == right.context.tenant;
}

}  // namespace

void Batcher::start(std::span<const Parcel> parcels) {
  parcels_ = parcels;
  batch_.clear();
  ready_.assign((parcels.size() + 63) / 64, 0);
  successors_.assign(parcels.size(), no_parcel);
  if (!overlap_ && parcels.size() > 1) {
    link_streams();
    return;
  }
  for (std::uint32_t index = 0; index < parcels.size(); ++index) make_ready(index);
}

std::span<const std::uint32_t> Batcher::next() {
  for (const std::uint32_t index : batch_) {
    if (successors_[index] != no_parcel) make_ready(successors_[index]);
  }
  batch_.clear();
  std::size_t bytes = 0;
  for (std::size_t word = 0; word < ready_.size(); ++word) {
    for (std::uint64_t& bits = ready_[word]; bits != 0; bits &= bits - 1) {
      const auto index = static_cast<std::uint32_t>(word * 64 + std::countr_zero(bits));
      bytes += parcels_[index].event->data.size();
      const bool full = batch_.size() >= limits_.max_events || bytes > limits_.max_bytes;
      if (full && !batch_.empty()) return batch_;
      batch_.push_back(index);
    }
  }
  return batch_;
}

void Batcher::link_streams() {
  latest_.assign(std::bit_ceil(parcels_.size() * 4), no_parcel);
  const std::size_t mask = latest_.size() - 1;
  for (std::uint32_t index = 0; index < parcels_.size(); ++index) {
    const EventView& event = *parcels_[index].event;
    std::size_t slot = XXH3_64bits(event.stream.data(), event.stream.size());
    if (const std::string_view tenant = event.context.tenant; !tenant.empty()) {
      slot = XXH3_64bits_withSeed(tenant.data(), tenant.size(), slot);
    }
    for (slot &= mask; latest_[slot] != no_parcel; slot = (slot + 1) & mask) {
      if (same_stream(*parcels_[latest_[slot]].event, event)) break;
    }
    if (latest_[slot] == no_parcel) {
      make_ready(index);
    } else {
      successors_[latest_[slot]] = index;
    }
    latest_[slot] = index;
  }
}

}  // namespace stela::delivery
