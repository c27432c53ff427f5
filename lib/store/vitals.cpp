#include "store/vitals.hpp"

#include "store/database/stall_watch.hpp"
#include "store/engine.hpp"

namespace stela {

Result<Vitals> vitals_of(const Store& store) {
  Engine& engine = Engine::of(store);
  return engine.with_view([&](const View& view) -> Result<Vitals> {
    if (engine.writer() == nullptr) return Vitals{};
    Vitals vitals = engine.writer()->queue().vitals();
    vitals.stalls = view.database.stall_watch().stalls();
    return vitals;
  });
}

}  // namespace stela
