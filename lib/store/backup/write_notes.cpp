#include "store/backup/write_notes.hpp"

#include <algorithm>
#include <ranges>

namespace stela::backup {

void WriteNotes::add(rocksdb::WriteBatch& batch, const Commit& commit, Position last) {
  const auto note_effect = [&](Effect effect, std::string_view key, std::string_view value) {
    key_.clear();
    put_row_key(key_, effects_table, {}, {});
    put_sortable(key_, last.value);
    database_.put(batch, Family::tables, key_.append(1, static_cast<char>(effect)).append(key),
                  value);
  };
  CommitCodec::for_each_row(commit, [&](const PendingEntry& row) {
    if (!row.table.starts_with("stela.")) return note_table(row.table, last);
    if (row.kind != PendingEntry::Kind::put) return;
    if (row.table == "stela.handled") note_effect(Effect::subscription, row.key, row.value);
    if (row.table == "stela.inbox" && commit.events() > 0) note_effect(Effect::inbox, row.key, {});
  });
}

void WriteNotes::note_table(std::string_view table, Position last) {
  // Further back it is noted twice, and the later note wins.
  constexpr std::ptrdiff_t most_compared = 8;
  for (auto& [name, position] : std::views::reverse(tables_) | std::views::take(most_compared)) {
    if (name != table) continue;
    position = last;
    return;
  }
  tables_.emplace_back(table, last);
}

void WriteNotes::finish(rocksdb::WriteBatch& batch, Time commit_time) {
  for (const auto& [table, position] : tables_) {
    key_.clear();
    put_row_key(key_, written_table, {}, table);
    const LastWrite write{position, commit_time};
    database_.put(batch, Family::tables, key_,
                  {reinterpret_cast<const char*>(&write), sizeof write});
  }
  tables_.clear();
}

}  // namespace stela::backup
