#include "domain/instance.hpp"

#include "base/errors.hpp"
#include "base/event_content.hpp"
#include "base/scopes.hpp"
#include "domain/aggregates.hpp"
#include "domain/work.hpp"
#include "store/companion.hpp"

namespace stela {

void AggregateRoot::raise(Event event) {
  if (instance_ == nullptr) {
    throw Exception({ErrorCode::bad_input, "only a loaded aggregate can raise events, not a copy"});
  }
  instance_->raise(std::move(event));
}

namespace detail {

Instance::Instance(std::shared_ptr<Aggregates> aggregates, StreamName name, domain::Folded folded,
                   bool is_worth_keeping)
    : aggregates_(std::move(aggregates)),
      tenant_(name.tenant),
      stream_(name.stream),
      state_(std::move(folded.state)),
      version_(folded.version),
      is_worth_keeping_(is_worth_keeping) {
  if (AggregateRoot* root = state_->root()) root->instance_ = this;
}

Instance::~Instance() {
  if (is_worth_keeping_ && uncommitted_.empty() && !failure_) {
    aggregates_->keep_spare(name(), {std::move(state_), version_});
  }
}

void Instance::raise(Event event) {
  if (work_ != nullptr) {
    work_->append(stream_, Expect::any, event);
  } else {
    absorb(std::move(event));
  }
}

void Instance::absorb(Event event) {
  if (failure_) return;
  if (backup_ && !backup_->state) backup_->state = state_->clone();
  const Time now = clock_of(aggregates_->store());
  EventView place{.stream = stream_,
                  .version = version_ + uncommitted_.size() + 1,
                  .time = now,
                  .commit_time = now,
                  .context = convert_context<ContextView>(current_context())};
  place.context.tenant = tenant_;
  if (auto applied = apply_guarded(*state_, EventViewer().view(event, place)); !applied) {
    failure_ = std::move(applied).error();
  }
  uncommitted_.push_back(std::move(event));
}

void Instance::mark_own_events() {
  if (!failure_) backup_ = {.events = uncommitted_.size()};
}

void Instance::leave_uncommitted() {
  work_ = nullptr;
  if (const auto backup = std::exchange(backup_, std::nullopt); backup && backup->state) {
    state_->assign(*backup->state);
    uncommitted_.resize(backup->events);
    failure_.reset();
  }
}

void Instance::leave_committed(Version version, bool repeated) {
  work_ = nullptr;
  backup_.reset();
  if (!repeated && !uncommitted_.empty())
    aggregates_->note_committed(name(), version_, uncommitted_);
  uncommitted_.clear();
  version_ = version;
  repeated_version_ = repeated ? std::optional(version) : std::nullopt;
  if (!repeated) return;
  // Its state may have had those events before it raised them again.
  if (auto stored = aggregates_->load(name())) {
    state_->assign((*stored)->state());
    version_ = (*stored)->version();
  } else {
    failure_ = std::move(stored).error();
  }
}

const std::string& AnyLoaded::stream() const { return instance_->stream(); }
Version AnyLoaded::version() const { return instance_->version(); }
std::span<const Event> AnyLoaded::uncommitted() const { return instance_->uncommitted(); }
AnyState& AnyLoaded::state() const { return instance_->state(); }
void AnyLoaded::raise(Event event) const { instance_->raise(std::move(event)); }

Result<void> AnyLoaded::raise_all(Result<std::vector<Event>> events) const {
  for (Event& event : STELA_TRY(std::move(events))) raise(std::move(event));
  if (instance_->failure()) return *instance_->failure();
  return {};
}

}  // namespace detail
}  // namespace stela
