#include "store/database/compaction.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "store/companion.hpp"
#include "store/engine.hpp"

namespace stela {

Result<void> compact_while(const Store& store, Visitor<> proceed) {
  using namespace std::chrono_literals;
  if (Engine::of(store).writer() == nullptr) return store.compact();  // for its refusal
  const auto is_open = [](const View& view) -> Result<bool> {
    return !view.database.is_compacting_cancelled();
  };
  // RocksDB calls nobody back, so the work has a thread of its own and is watched from this one.
  const auto cancelled = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task work([store = non_owning(store), cancelled] {
    return Engine::of(store).with_view([&](const View& view) {
      return view.database.compact(Database::Compression::thorough, cancelled.get());
    });
  });
  auto outcome = work.get_future();
  std::thread worker(std::move(work));
  while (outcome.wait_for(50ms) != std::future_status::ready) {
    if (proceed() && Engine::of(store).with_view(is_open).value_or(false)) continue;
    *cancelled = true;
    worker.detach();  // it may be seconds until RocksDB looks
    return Error{ErrorCode::cancelled, "interrupted"};
  }
  worker.join();
  return outcome.get();
}

}  // namespace stela
