#include "store/commit/traced_commit.hpp"

#include "store/commit/commit_codec.hpp"

namespace stela {

std::shared_ptr<TracedCommit> TracedCommit::start(std::shared_ptr<Tracer> tracer,
                                                  const Commit& commit) {
  if (commit.events() == 0 || Untraced::is_in_effect()) return nullptr;
  Segment first;
  CommitCodec::for_each_append(commit, [&](const PendingAppend& append) {
    append.for_each_segment([&](const Segment& segment) {
      if (first.count == 0) first = segment;
    });
    return first.count == 0;
  });
  OpenSpan span(std::move(tracer), SpanKind::commit, first.name.stream, decode_context(first.body));
  return std::make_shared<TracedCommit>(std::move(span), commit);
}

TracedCommit::TracedCommit(OpenSpan span, const Commit& commit) : span_(std::move(span)) {
  if (!span_.redirects()) return;
  restamped_ =
      CommitCodec::with_contexts(commit, [this](ContextView& context) { span_.stamp(context); });
}

void TracedCommit::commit(CommitQueue& queue, Request& request) {
  const Commit* original = request.commit;
  if (restamped_) request.commit = &*restamped_;
  queue.commit(request);
  request.commit = original;
  span_.end(request.error ? request.error->message : std::string_view());
}

Result<void> TracedCommit::commit_async(CommitQueue& queue, std::unique_ptr<AsyncRequest> async) {
  if (restamped_) async->commit = std::move(*restamped_);
  std::visit(
      [this](auto& done) {
        done = [self = shared_from_this(), then = std::move(done)](auto outcome) {
          self->span_.end(outcome ? std::string_view() : outcome.error().message);
          if (then) then(std::move(outcome));
        };
      },
      async->done);
  Result<void> queued = queue.commit_async(std::move(async));
  if (!queued) span_.end(queued.error().message);
  return queued;
}

}  // namespace stela
