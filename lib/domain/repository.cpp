#include <stela/domain/repository.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "domain/aggregates.hpp"
#include "domain/async_work.hpp"
#include "domain/command_run.hpp"
#include "domain/instance.hpp"
#include "domain/retry.hpp"
#include "domain/schemas.hpp"
#include "domain/work.hpp"
#include "store/tenancy.hpp"

namespace stela::detail {

AnyRepository::AnyRepository(Store store, const AggregateType& type, RepositoryOptions options)
    : store_(std::move(store)) {
  check_name("category", type.category).value();
  if (type.category.find('-') != std::string_view::npos || type.category == "message") {
    // Some id would then name another category's stream.
    throw Exception(make_error(ErrorCode::bad_input,
                               "the category \"{}\" must not hold a hyphen, or be \"message\"",
                               type.category));
  }
  domain::register_unless_read_only(store_, type.events).value();
  aggregates_ = std::make_shared<Aggregates>(store_, type, std::move(options));
}

std::string AnyRepository::stream(std::string_view id) const {
  return aggregates_->stream_of(id).value();
}

Result<std::shared_ptr<Instance>> AnyRepository::load(std::string_view id, AsOf as_of) const {
  const std::string stream = STELA_TRY(aggregates_->stream_of(id));
  return aggregates_->load({STELA_TRY(Tenancy::single(store_)), stream}, as_of);
}

Result<Appended> AnyRepository::save(const AnyLoaded& loaded,
                                     std::optional<Durability> durability) const {
  STELA_TRY(Work::refuse_within_work(store_));
  UnitOfWork unit(STELA_TRY(store_.for_tenant(loaded.instance()->name().tenant)));
  unit.save(loaded);
  const Position position = STELA_TRY(unit.commit(durability));
  const std::optional<Version> repeated = loaded.instance()->repeated_version();
  return Appended{position, repeated.value_or(loaded.version()), repeated.has_value()};
}

Result<Appended> AnyRepository::execute(std::string_view id, AnyCommand command,
                                        const ExecuteOptions& options) const {
  STELA_TRY(Work::refuse_within_work(store_));
  const std::string stream = STELA_TRY(aggregates_->stream_of(id));
  const StreamName name{STELA_TRY(Tenancy::single(store_)), stream};
  const std::uint32_t max_attempts = aggregates_->options().max_attempts;
  std::uint32_t conflicts = 0;
  while (options.idempotency_key.empty()) {
    auto done = aggregates_->execute_in_place(name, command, options.durability);
    if (done && *done) return **done;
    if (done) break;
    if (done.error().code != ErrorCode::conflict || ++conflicts >= max_attempts) {
      return std::move(done).error();
    }
    domain::pause_after_conflict(conflicts);
  }
  domain::CommandRun run(*this, id, command, options.idempotency_key);
  return run.outcome(transact(store_, [&](UnitOfWork& unit) { return run.attempt(unit); },
                              {max_attempts - conflicts, options.durability}));
}

Result<void> AnyRepository::execute_async(std::string_view id, AnyCommand command,
                                          std::shared_ptr<const void> owner,
                                          std::function<void(Result<Appended>)> done,
                                          const ExecuteOptions& options) const {
  STELA_TRY(Work::refuse_within_work(store_));
  const std::string stream = STELA_TRY(aggregates_->stream_of(id));
  const StreamName name{STELA_TRY(Tenancy::single(store_)), stream};
  const auto run =
      std::make_shared<domain::CommandRun>(*this, id, command, options.idempotency_key);
  return domain::submit_work(
      store_, name.prefix(),
      [run, owner = std::move(owner)](UnitOfWork& unit) { return run->attempt(unit); },
      [run, done = std::move(done)](const Result<Position>& committed) {
        if (done) done(run->outcome(committed));
      },
      {aggregates_->options().max_attempts, options.durability});
}

}  // namespace stela::detail
