#include "store/compaction.hpp"

#include <atomic>
#include <future>

#include "base/errors.hpp"
#include "store/engine.hpp"

namespace stela {

Result<void> compact_while(const Store& store, Visitor<> proceed) {
  Engine& engine = Engine::of(store);
  if (engine.writer() == nullptr) return store.compact();  // for its refusal
  return engine.with_view([&](const View& view) -> Result<void> {
    std::atomic<bool> cancelled = false;
    // RocksDB calls nobody back, so it is watched from this thread.
    auto compaction = std::async(std::launch::async, [&] {
      return view.database.compact(Database::Compression::thorough, &cancelled);
    });
    while (compaction.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (!proceed() || view.database.is_compacting_cancelled()) cancelled = true;
    }
    Result<void> compacted = compaction.get();
    return !compacted && cancelled ? Error{ErrorCode::closed, "interrupted"} : compacted;
  });
}

}  // namespace stela
