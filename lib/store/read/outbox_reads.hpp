#pragma once

#include <optional>
#include <string_view>

#include <stela/base/result.hpp>
#include <stela/store/read.hpp>

#include "store/read/view.hpp"

// Reads of the `outbox` family, which has every event in position order.
namespace stela {

class PassHelper;

/// See `Store::read_all`, but it passes over removed events. Knowing that all up to `removed` are
/// gone saves stepping through their deleted keys.
Result<Position> read_outbox(const View& view, const ReadAll& selection, EventVisitor visit,
                             Position removed = {}, PassHelper* helper = nullptr);

/// The last position of the commit that holds `position`, which the view must have.
Result<Position> end_of_commit(const View& view, Position position);

/// The last position whose commit time is earlier, and at least `removed`.
Result<Position> last_committed_before(const View& view, Time time, Position removed = {});

/// Where the event with this identity is, if the view has one. An erased event that retention has
/// removed too is the error `removed`.
Result<std::optional<Position>> locate(const View& view, std::string_view id, IdScope scope);

/// Looks only among the ids that the store generated, which have no index.
Result<std::optional<Position>> locate_generated(const View& view, std::string_view id,
                                                 IdScope scope);

}  // namespace stela
