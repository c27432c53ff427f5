#pragma once

#include <cstdint>
#include <future>

#include <stela/store/store.hpp>

#include "operations/import/target.hpp"

namespace stela {

/// Commits events in pieces and in order, gathering one piece while the one before is committed.
/// Only one is ever in flight, so that none can be stored after an earlier one failed.
class PieceWriter final : public ImportTarget {
 public:
  explicit PieceWriter(Store store) : store_(std::move(store)) {}

  Result<void> add_schemas(std::span<const schema::History> histories) override;
  Result<void> add(const IncomingEvent& incoming) override;
  Result<void> finish() override;
  std::uint64_t stored() const override { return stored_; }

 private:
  Result<void> send();
  Result<void> await();

  Store store_;
  Commit gathering_;
  std::size_t events_in_flight_ = 0;
  std::future<Result<void>> outcome_;
  std::uint64_t stored_ = 0;
};

}  // namespace stela
