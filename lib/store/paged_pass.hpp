#pragma once

#include <memory>

#include <stela/store/store.hpp>

namespace stela {

class PassHelper;

/// For reads of the whole store that each go on where the last one stopped. In a backlog, the next
/// events are fetched between the reads, and none of the store's files is held meanwhile.
class PagedPass {
 public:
  explicit PagedPass(Store store);
  ~PagedPass();

  /// See `Store::read_all`.
  Result<Position> read(const ReadAll& selection, EventVisitor visit);

 private:
  Store store_;
  std::unique_ptr<PassHelper> helper_;
  std::uint64_t rewrites_ = 0;
};

/// `Store::read_all`, with a helper that outlasts it, if there is one.
Result<Position> read_all_helped(const Store& store, const ReadAll& selection, EventVisitor visit,
                                 PassHelper* helper);

}  // namespace stela
