#include <set>

#include <stela/follow/follow.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/text.hpp"
#include "follow/lineage.hpp"
#include "store/companion.hpp"
#include "store/format/identity.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

Error refuse(std::string_view why) {
  return make_error(ErrorCode::bad_input, "the store cannot be promoted: {}", why);
}

/// The source that the primary gave its events. Every event is looked at, since one that the
/// follower wrote itself would change with the store's id and source.
Result<std::string> inherited_source(const Store& store, const std::string& primary_id,
                                     const std::string& given) {
  const std::string usual = Identity::default_source(primary_id);
  const std::string own = store.info().source;
  std::set<std::string, std::less<>> sources;
  std::optional<RecordedEvent> generated;
  std::optional<RecordedEvent> of_own_source;
  STELA_TRY(store.read_all([&](const EventView& event) {
    if (!generated && event.id.chosen().empty()) generated.emplace(event);
    if (!of_own_source && event.source == own) of_own_source.emplace(event);
    const bool is_of_interest = sources.size() < 2 || event.source == usual;
    if (is_of_interest && !sources.contains(event.source)) sources.emplace(event.source);
  }));
  std::string source = given;
  if (source.empty() && sources.contains(usual)) source = usual;
  if (source.empty() && sources.size() == 1) source = *sources.begin();
  // The follower may have been given the primary's source from the start.
  if (const auto& local = generated || source == own ? generated : of_own_source) {
    return refuse(fmt::format("it has events of its own, such as version {} of {}", local->version,
                              excerpt(local->stream)));
  }
  if (source.empty()) return refuse("its events have several sources, so name the primary's");
  return source;
}

Result<void> succeed_primary(const Store& store, const PromoteOptions& options) {
  const std::vector<std::string> followed = STELA_TRY(following::Lineage::store_ids(store));
  if (followed.size() != 1) {
    return refuse(
        fmt::format("it has followed {} stores, and can succeed only one", followed.size()));
  }
  const std::string& primary_id = followed.front();
  const std::optional<Uuid> id = Uuid::parse(primary_id);
  if (!id) return refuse(fmt::format("{} is no store's id", excerpt(primary_id)));
  const StoreInfo own = store.info();
  const following::Lineage lineage = STELA_TRY(following::Lineage::load(store, primary_id));
  const auto [epoch, position] = lineage.tip();
  if (epoch == UINT32_MAX) return refuse("there is no later epoch");
  const std::string source = own.id == primary_id
                                 ? own.source
                                 : STELA_TRY(inherited_source(store, primary_id, options.source));
  if (!options.source.empty() && options.source != source) {
    return refuse(fmt::format("its source is fixed as {}", excerpt(source)));
  }
  // An epoch that publishes nothing would hide from followers where the one before it ended.
  if (own.id == primary_id && own.epoch > lineage.last_followed()) return {};
  return replace_identity(
      store, {.id = *id, .source = source, .epoch = epoch + 1, .forked_after = position});
}

}  // namespace

Result<StoreInfo> promote(const std::string& path, const PromoteOptions& options) {
  if (!options.source.empty()) STELA_TRY(check_name("source", options.source));
  const StoreOptions existing{.mode = OpenMode::existing, .lock_timeout = options.lock_timeout};
  const Store follower = Tenancy::whole(STELA_TRY(Store::open(path, existing)));
  STELA_TRY(succeed_primary(follower, options));
  return STELA_TRY(Store::open(path, {.mode = OpenMode::read_only})).info();
}

}  // namespace stela
