#include <optional>

#include "engines/engine.hpp"
#include "engines/group_commit.hpp"
#include "engines/sqlite_table.hpp"

namespace stela::bench {
namespace {

class Sqlite : public EventStore {
 public:
  Sqlite(Path file, Durability durability) : file_(std::move(file)), durability_(durability) {}

  void append(const Append& append) override { groups_.append(append); }
  void append_async(const Append& append, Completion& completion) override {
    groups_.append_async(append, completion);
  }

  std::uint64_t reopen_and_verify() override { return table_.emplace(file_, durability_).verify(); }

  void load(const std::string& stream, Digest& digest) override { table_->load(stream, digest); }
  void scan(Digest& digest) override { table_->scan(digest); }

  void reset_relay() override { table_->mark_all_unsent(); }
  void start_relay() override { table_->publish_while_writing(); }
  std::uint64_t finish_relay() override { return table_->publish_rest(); }

  void compact() override { table_->checkpoint(); }

 private:
  Path file_;
  Durability durability_;
  std::optional<SqliteTable> table_{std::in_place, file_, durability_};
  GroupCommit groups_{[this](Appends group) { table_->write(group); }};
};

}  // namespace

std::unique_ptr<EventStore> open_sqlite(const Path& folder, Durability durability) {
  std::filesystem::create_directories(folder);
  return std::make_unique<Sqlite>(folder / "events.db", durability);
}

}  // namespace stela::bench
