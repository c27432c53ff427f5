#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <stela/base/types.hpp>

#include "store/commit/commit_codec.hpp"
#include "store/database/database.hpp"

// Rows have no position. These notes say where in history they were written, as far as a restore
// to an earlier point must know.
namespace stela::backup {

/// By the name of a user's table: a `LastWrite`.
inline constexpr std::string_view written_table = "stela.written";

/// The work of handlers. A key is the last position of the work's commit, an `Effect`, and the key
/// of the row that marks the work as done.
inline constexpr std::string_view effects_table = "stela.effects";

enum class Effect : char {
  subscription = 's',  ///< The value is the mark's own, which does not last.
  inbox = 'i',         ///< Only if the commit has events.
};

struct LastWrite {
  /// The store's last one after that commit.
  Position position;
  Time commit_time;
};

/// Adds the notes to the batches of a writer.
class WriteNotes {
 public:
  explicit WriteNotes(const Database& database) : database_(database) {}

  /// `last` is the store's last position after the commit, which must live until `finish`.
  void add(rocksdb::WriteBatch& batch, const Commit& commit, Position last);
  void finish(rocksdb::WriteBatch& batch, Time commit_time);

 private:
  void note_table(std::string_view table, Position last);

  const Database& database_;
  std::vector<std::pair<std::string_view, Position>> tables_;
  std::string key_;
};

}  // namespace stela::backup
