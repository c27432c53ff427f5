#pragma once

#include <functional>

#include <stela/store/store.hpp>

namespace stela {

class BatchBuilder;
class StreamHeads;
struct View;

/// A change to what is stored already, which no `Commit` can express. It runs between two commits,
/// and all others wait for it. If it fails, it must have changed nothing.
struct Amendment {
  std::function<Result<void>(const View& written, BatchBuilder& batch, StreamHeads& heads)> make;
};

/// Stores the amendment together with `rows`, which has no appends and no conditions.
Result<void> amend(const Store& store, const Amendment& amendment, const Commit& rows,
                   Durability durability);

}  // namespace stela
