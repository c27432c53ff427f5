#pragma once

#include <stela/store/store.hpp>

#include "store/format/keys.hpp"

namespace stela {

/// `Store::streams` from `first` on, for a handle that is no tenant's.
Result<void> streams_from(const Store& store, StreamName first, const ListStreams& selection,
                          Visitor<const StreamView&> visit);

}  // namespace stela
