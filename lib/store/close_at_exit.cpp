#include "store/close_at_exit.hpp"

#include <mutex>
#include <unistd.h>
#include <vector>

#include <spdlog/spdlog.h>

#include "store/engine.hpp"

namespace stela {
namespace {

struct OpenStores {
  struct Entry {
    std::weak_ptr<Engine> engine;
    /// A forked child must leave its parent's stores alone.
    pid_t process;
  };

  std::mutex mutex;
  std::vector<Entry> entries;

  ~OpenStores() {
    std::unique_lock lock(mutex);
    const std::vector<Entry> last = std::move(entries);
    lock.unlock();
    for (const Entry& entry : last) {
      const auto engine = entry.process == ::getpid() ? entry.engine.lock() : nullptr;
      if (engine) engine->close_and_log();
    }
  }
};

}  // namespace

void close_at_exit(const Store& store) {
  // Globals are destroyed in reverse order, so what closing needs must exist before `stores`.
  spdlog::details::registry::instance();
  static OpenStores stores;
  const std::lock_guard lock(stores.mutex);
  std::erase_if(stores.entries, [](const auto& entry) { return entry.engine.expired(); });
  stores.entries.push_back({Engine::of(store).weak_from_this(), ::getpid()});
}

}  // namespace stela
