#include "store/read/stream_pages.hpp"

#include "base/errors.hpp"
#include "store/engine.hpp"
#include "store/read/stream_reads.hpp"
#include "store/tenancy.hpp"

namespace stela {

Result<void> streams_from(const Store& store, StreamName first, const ListStreams& selection,
                          Visitor<const StreamView&> visit) {
  STELA_ASSERT(!Tenancy::bound(store));
  return Engine::of(store).with_view(
      [&](const View& view) { return list_streams(view, selection, visit, first); });
}

}  // namespace stela
