#include "store/commit/herald.hpp"

#include "base/thread_name.hpp"
#include "store/companion.hpp"

namespace stela {
namespace {

/// Some of these, such as the socket, have nobody to wake.
constexpr std::size_t few_companions = 6;

}  // namespace

void Herald::add(Companion& companion) {
  const std::lock_guard lock(mutex_);
  companions_.push_back(&companion);
  if (companions_.size() <= few_companions) return;
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }
  are_many_ = true;
}

void Herald::remove(const Companion& companion) {
  const std::lock_guard lock(mutex_);
  std::erase(companions_, &companion);
  if (companions_.size() <= few_companions) are_many_ = false;
}

void Herald::announce() { are_many_ ? doorbell_.ring() : tell_all(); }

void Herald::tell_all() {
  const std::lock_guard lock(mutex_);
  for (Companion* companion : companions_) companion->on_commit();
}

void Herald::run(const std::stop_token& stop) {
  name_this_thread("stela-herald");
  const std::stop_callback wake(stop, [this] { doorbell_.ring(); });
  while (!stop.stop_requested()) {
    doorbell_.wait(Deadline::max());
    tell_all();
  }
}

}  // namespace stela
