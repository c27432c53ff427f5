#include "store/close_at_exit.hpp"

#include <mutex>
#include <vector>

#include <spdlog/spdlog.h>

#include "store/engine.hpp"

namespace stela {
namespace {

struct OpenStores {
  std::mutex mutex;
  std::vector<std::weak_ptr<Engine>> entries;

  ~OpenStores() {
    std::unique_lock lock(mutex);
    const std::vector<std::weak_ptr<Engine>> last = std::move(entries);
    lock.unlock();
    for (const auto& entry : last) {
      if (const auto engine = entry.lock()) engine->close_and_log();
    }
  }
};

}  // namespace

void close_at_exit(const Store& store) {
  // Globals are destroyed in reverse order, so what closing needs must exist before `stores`.
  spdlog::details::registry::instance();
  static OpenStores stores;
  const std::lock_guard lock(stores.mutex);
  std::erase_if(stores.entries, [](const auto& entry) { return entry.expired(); });
  stores.entries.push_back(Engine::of(store).weak_from_this());
}

}  // namespace stela
