#include "domain/work.hpp"

#include "base/errors.hpp"
#include "base/event_content.hpp"
#include "base/scopes.hpp"
#include "base/text.hpp"
#include "domain/aggregates.hpp"
#include "domain/instance.hpp"
#include "store/commit/commit_codec.hpp"
#include "store/companion.hpp"
#include "store/tenancy.hpp"

// Gathering the work. Committing it is in work_commit.cpp.
namespace stela::detail {

Work::Work(const Store& store)
    : store_(Tenancy::whole(store)),
      reactions_(domain::Reactions::of(store)),
      rows_(store_, &commit_) {
  if (auto tenant = Tenancy::single(store)) {
    tenant_ = *tenant;
  } else {
    failure_ = refusal_ = std::move(tenant).error();
  }
}

void Work::assign(std::string_view tenant, std::uint32_t attempt) {
  tenant_ = tenant;
  attempt_ = attempt;
}

Result<TableName> Work::table(std::string_view name) const {
  if (refusal_) return *refusal_;
  if (!name.starts_with("stela.")) return own_table(name);
  return make_error(ErrorCode::bad_input, "the table {} is the library's own", excerpt(name));
}

Result<void> Work::check_store(const Store& other) const {
  if (refusal_) return *refusal_;
  if (&domain::Reactions::of(other) == &reactions_) return {};
  return make_error(ErrorCode::bad_input,
                    "the aggregate is in another store than the unit of work");
}

Result<std::shared_ptr<Instance>> Work::load(const AnyRepository& repository, std::string_view id) {
  Aggregates& aggregates = *repository.aggregates();
  STELA_TRY(check_store(repository.store()));
  STELA_TRY(Tenancy::single(repository.store(), tenant_));
  auto& named = stream_named(STELA_TRY(aggregates.stream_of(id)));
  auto& [name, stream] = named;
  if (stream.instance) {
    if (aggregates.has_type_of(stream.instance->aggregates())) return stream.instance;
    return make_error(ErrorCode::bad_input, "the unit of work has {} as another type of aggregate",
                      excerpt(name));
  }
  stream.instance = STELA_TRY(aggregates.load({tenant_, name}));
  stream.instance->join(*this);
  expect_version(named, stream.instance->version());
  for (const std::size_t index : stream.events) stream.instance->absorb(events_[index]);
  if (handling_) stream.instance->mark_own_events();
  return stream.instance;
}

Result<void> Work::adopt(const std::shared_ptr<Instance>& instance) {
  if (instance->work() == this) return {};
  STELA_TRY(check_store(instance->aggregates().store()));
  auto& named = stream_named(instance->stream());
  Stream& stream = named.second;
  const char* obstacle = instance->name().tenant != tenant_ ? "belongs to another tenant"
                         : instance->work() != nullptr      ? "is part of another unit of work"
                         : stream.instance || !stream.events.empty()
                             ? "is in the unit of work already"
                             : nullptr;
  if (obstacle != nullptr) {
    return make_error(ErrorCode::bad_input, "{} {}", instance->name().quoted(), obstacle);
  }
  stream.instance = instance;
  instance->join(*this);
  has_adopted_ = true;
  expect_version(named, instance->version());
  if (!instance->uncommitted().empty()) add_events(named, Expect::any, instance->uncommitted());
  return {};
}

void Work::append(std::string_view stream, Expect expect, EventSpan events) {
  auto& named = stream_named(stream);
  add_events(named, expect, events);
  if (const auto& instance = named.second.instance) {
    for (const Event& event : events) instance->absorb(event);
  }
}

Result<Version> Work::read(std::string_view stream, const FallibleVisitor& visit,
                           const Upcasters& upcasters) {
  if (refusal_) return *refusal_;
  // The version comes first, so that it is expected even if the visitor fails or stops.
  const Version version = STELA_TRY(store_.version(stream, tenant_));
  auto& named = stream_named(stream);
  expect_version(named, version);
  const std::vector<std::size_t> own = named.second.events;
  bool wants_more = true;
  const auto take = [&](const EventView& event) -> Result<bool> {
    return wants_more = STELA_TRY(visit(event));
  };
  STELA_TRY(upcasters.read(store_, stream, {.to = version, .tenant = tenant_}, take));
  for (const std::size_t index : own) {
    if (wants_more) STELA_TRY(take(view_of(index)));
  }
  return version + own.size();
}

Result<void> Work::read(const Query& query, const FallibleVisitor& visit,
                        const Upcasters& upcasters) {
  if (refusal_) return *refusal_;
  const Position last = store_.position();
  commit_.expect_no_match(upcasters.empty() ? query : upcasters.stored_query(query), last, tenant_);
  const std::size_t own = events_.size();
  bool wants_more = true;
  const auto take = [&](const EventView& event) -> Result<bool> {
    return wants_more = STELA_TRY(visit(event));
  };
  STELA_TRY(upcasters.read_all(store_, {.to = last, .query = query, .tenant = tenant_}, take));
  for (std::size_t index = 0; index < own && wants_more; ++index) {
    if (const RecordedEvent event = view_of(index); query.matches(event)) STELA_TRY(take(event));
  }
  return {};
}

void Work::fail(Error error) {
  if (!failure_) failure_ = std::move(error);
}

void Work::fail_unless(Result<void> result) {
  if (!result) fail(std::move(result).error());
}

Work::Streams::value_type& Work::stream_named(std::string_view name) {
  return *streams_.try_emplace(std::string(name)).first;
}

void Work::expect_version(Streams::value_type& stream, Version version) {
  if (std::exchange(stream.second.version, version) == version) return;
  CommitCodec::append(commit_, stream.first, version, {}, {.tenant = tenant_});
  stream.second.last_append = commit_appends_++;
}

void Work::add_events(Streams::value_type& stream, Expect expect, EventSpan events) {
  const std::size_t context = note_context();
  const bool continues = !appends_.empty() && appends_.back().stream == &stream &&
                         appends_.back().context == context && expect.lowest == 0 &&
                         expect.highest == Expect::any.highest;
  if (!continues) appends_.push_back({&stream, expect, events_.size(), 0, context});
  appends_.back().count += events.size();
  const int round = handling_ ? origins_[*handling_].round + 1 : 0;
  for (const Event& event : events) {
    stream.second.events.push_back(events_.size());
    events_.push_back(event);
    origins_.push_back({appends_.size() - 1, stream.second.events.size(), handling_, round});
  }
}

std::size_t Work::note_context() {
  const Context& context = current_context();
  if (!context.tenant.empty() && context.tenant != tenant_) {
    fail(make_error(ErrorCode::bad_input, "the unit of work is the tenant {}'s, and the scope {}'s",
                    excerpt(tenant_), excerpt(context.tenant)));
  }
  if (contexts_.empty() || contexts_.back() != context) contexts_.push_back(context);
  return contexts_.size() - 1;
}

RecordedEvent Work::view_of(std::size_t index) const {
  const Origin& origin = origins_[index];
  const Append& append = appends_[origin.append];
  const auto& [name, stream] = *append.stream;
  const Time now = clock_of(store_);
  EventView place{.stream = name,
                  .version = stream.version ? *stream.version + origin.number : Version(),
                  .time = now,
                  .commit_time = now,
                  .source = source_of(store_),
                  .context = convert_context<ContextView>(contexts_[append.context])};
  place.context.tenant = tenant_;
  return RecordedEvent(EventViewer().view(events_[index], place));
}

}  // namespace stela::detail
