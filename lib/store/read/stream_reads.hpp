#pragma once

#include <string_view>

#include <stela/base/result.hpp>
#include <stela/store/read.hpp>

#include "store/read/view.hpp"

// Reads of the `streams` family. `Store` states their contracts.
namespace stela {

Result<Version> read_stream(const View& view, std::string_view stream, const ReadStream& selection,
                            EventVisitor visit);

Result<Version> stream_version(const View& view, StreamName name);

/// Leaves out the streams before `first`.
Result<void> list_streams(const View& view, const ListStreams& selection,
                          Visitor<const StreamView&> visit, StreamName first = {});

}  // namespace stela
