#pragma once

#include <memory>
#include <optional>

#include "store/commit/commit_queue.hpp"
#include "store/spans.hpp"

namespace stela {

/// Takes one commit through the queue within a span, whose context its events get.
class TracedCommit : public std::enable_shared_from_this<TracedCommit> {
 public:
  /// Null if the commit is not one to trace.
  static std::shared_ptr<TracedCommit> start(std::shared_ptr<Tracer> tracer, const Commit& commit);

  TracedCommit(OpenSpan span, const Commit& commit);

  void commit(CommitQueue& queue, Request& request);
  Result<void> commit_async(CommitQueue& queue, std::unique_ptr<AsyncRequest> async);

 private:
  OpenSpan span_;
  /// Stored in place of the original, if the span has changed its context.
  std::optional<Commit> restamped_;
};

/// Null without a tracer.
inline std::shared_ptr<TracedCommit> trace_commit(const TracerSlot& slot, const Commit& commit) {
  std::shared_ptr<Tracer> tracer = slot.get();
  return tracer ? TracedCommit::start(std::move(tracer), commit) : nullptr;
}

}  // namespace stela
