#include "schema/registry.hpp"

#include <map>
#include <mutex>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "store/format/keys.hpp"
#include "store/tables.hpp"
#include "store/tenancy.hpp"

namespace stela::schema {
namespace {

constexpr TableName table = global_table("stela.schemas");

std::string key_of(std::string_view type, std::uint32_t version) {
  std::string key = ended(type);
  put_sortable(key, version);
  return key;
}

/// Changes to some histories, which are stored together.
class Edit {
 public:
  explicit Edit(const Store& store) : store_(Tenancy::whole(store)) {}

  Result<History*> history(const std::string& type, std::uint32_t version) {
    STELA_TRY(check_name("type", type));
    if (version == 0)
      return make_error(ErrorCode::bad_input, "the versions of {} start at 1", type);
    const auto [entry, is_new] = rows_.try_emplace(key_of(type, version));
    Row& row = entry->second;
    if (is_new) {
      const auto bytes = STELA_TRY(stored_row(store_, type, version));
      row.stored = bytes ? STELA_TRY(decode_row(*bytes)) : History{type, version};
      row.edited = row.stored;
    }
    return &row.edited;
  }

  Result<void> commit() const {
    Commit commit;
    bool has_new_revision = false;
    for (const auto& [key, row] : rows_) {
      if (row.edited == row.stored) continue;
      has_new_revision |= row.edited.revisions != row.stored.revisions;
      const std::string bytes = row.edited.encode();
      // A row that passed a limit only when encoded could never be read again.
      STELA_TRY(History::decode(bytes));
      commit.put(table, key, bytes);
    }
    STELA_TRY(commit.check());
    if (commit.empty()) return {};
    const auto committed = store_.commit(commit, Durability::durable);
    // A reader of an earlier release is no rollback, and has nothing to note.
    if (committed || (!has_new_revision && takes_no_writes(committed.error()))) return {};
    return committed.error();
  }

 private:
  struct Row {
    History stored;
    History edited;
  };

  /// One process writes a store, so this keeps each check and its write together.
  inline static std::mutex mutex;

  std::lock_guard<std::mutex> lock_{mutex};
  Store store_;
  std::map<std::string, Row> rows_;
};

}  // namespace

Result<std::vector<Registered>> register_layouts(const Store& store,
                                                 std::span<const Registration> registrations) {
  Edit edit(store);
  std::vector<Registered> outcomes;
  for (const auto& [type, version, layout, declared] : registrations) {
    History* history = STELA_TRY(edit.history(type, version));
    for (const Registration& other : registrations.first(outcomes.size())) {
      if (other.type == type && other.version == version && other.layout != layout) {
        return make_error(ErrorCode::bad_input, "{} and {} are both stored as {} version {}",
                          other.layout.root().name, layout.root().name, type, version);
      }
    }
    outcomes.push_back(STELA_TRY(history->admit(layout, declared)));
  }
  STELA_TRY(edit.commit());
  return outcomes;
}

Result<void> merge_histories(const Store& store, std::span<const History> histories) {
  Edit edit(store);
  for (const History& theirs : histories) {
    History* ours = STELA_TRY(edit.history(theirs.type, theirs.version));
    STELA_TRY(ours->merge(theirs));
  }
  return edit.commit();
}

Result<std::vector<History>> stored_histories(const Store& store, std::string_view type) {
  const std::string prefix = type.empty() ? "" : ended(type);
  std::vector<std::string> rows;
  STELA_TRY(Tenancy::whole(store).scan(
      table, {.prefix = prefix},
      [&](std::string_view, std::string_view row) { rows.emplace_back(row); }));
  std::vector<History> histories;
  histories.reserve(rows.size());
  for (const std::string& row : rows) histories.push_back(STELA_TRY(decode_row(row)));
  return histories;
}

Result<std::optional<std::string>> stored_row(const Store& store, std::string_view type,
                                              std::uint32_t version) {
  return Tenancy::whole(store).get(table, key_of(type, version));
}

Result<History> decode_row(std::string_view row) {
  auto history = History::decode(row);
  if (history) return history;
  return make_error(ErrorCode::damaged, "the table {}: {}", table.name, history.error().message);
}

}  // namespace stela::schema
