#pragma once

#include <functional>

#include "operations/import/target.hpp"
#include "operations/operation.hpp"

// An import into a store that a service has open. The file is read by whoever imports it, so the
// service needs no access to it, and sees only events.
namespace stela {

class PieceSender final : public ImportTarget {
 public:
  /// Has `store_piece` run with these arguments.
  using Send = std::function<Result<void>(const Arguments&)>;

  explicit PieceSender(Send send) : send_(std::move(send)) {}

  Result<void> add_schemas(std::span<const schema::History> histories) override;
  Result<void> add(const IncomingEvent& incoming) override;
  Result<void> finish() override;
  std::uint64_t stored() const override { return stored_; }

 private:
  Send send_;
  std::string piece_;
  std::uint64_t gathered_ = 0;
  std::uint64_t stored_ = 0;
};

/// The operation "import/piece".
Result<void> store_piece(const Call& call);

}  // namespace stela
