#include "consume/projection/records.hpp"

#include "base/errors.hpp"
#include "store/tables.hpp"

namespace stela::consume {
namespace {

constexpr TableName projections_table = global_table("stela.projections");
constexpr TableName builds_table = global_table("stela.builds");

std::string key_of(BuildId id) { return fmt::format("{:016x}", id); }

template <class Record>
Result<std::optional<Record>> read(const Store& store, TableName table, std::string_view key) {
  const auto row = STELA_TRY(store.get(table, key));
  if (!row) return std::nullopt;
  if (Record record; detail::decode_plain(*row, record)) return std::optional(std::move(record));
  return make_error(ErrorCode::damaged, "the row {} of {} is malformed", key, table.name);
}

}  // namespace

Result<std::vector<std::string>> projection_names(const Store& store) {
  return keys_of(store, projections_table);
}

Result<std::optional<ProjectionRecord>> read_projection(const Store& store,
                                                        const std::string& name) {
  return read<ProjectionRecord>(store, projections_table, name);
}

Result<std::optional<BuildRecord>> read_build(const Store& store, BuildId id) {
  return read<BuildRecord>(store, builds_table, key_of(id));
}

void put_projection(Commit& commit, const std::string& name, const ProjectionRecord& record) {
  commit.put(projections_table, name, detail::encode_plain(record));
}

void erase_projection(Commit& commit, const std::string& name) {
  commit.erase(projections_table, name);
}

void put_build(Commit& commit, BuildId id, const BuildRecord& record) {
  commit.put(builds_table, key_of(id), detail::encode_plain(record));
}

std::string table_prefix(BuildId id) { return "stela.view." + key_of(id) + '.'; }

Result<bool> erase_build(const Store& store, BuildId id, Visitor<> proceed) {
  if (!STELA_TRY(erase_tables(store, table_prefix(id), proceed))) return false;
  STELA_TRY(store.commit(Commit().erase(builds_table, key_of(id)), Durability::buffered));
  return true;
}

Result<void> erase_builds(const Store& store, const std::string& name, ProjectionRecord record) {
  const auto save = [&] {
    Commit commit;
    put_projection(commit, name, record);
    return store.commit(commit, Durability::buffered);
  };
  record.dropped.push_back(std::exchange(record.live, 0));
  record.dropped.push_back(std::exchange(record.next, 0));
  STELA_TRY(save());
  for (const BuildId build : record.dropped) STELA_TRY(erase_build(store, build, [] {}));
  record = {};
  STELA_TRY(save());
  return {};
}

}  // namespace stela::consume
