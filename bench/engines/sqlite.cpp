#include "engines/engine.hpp"
#include "engines/group_commit.hpp"
#include "engines/sqlite_table.hpp"
#include "harness/check.hpp"

namespace stela::bench {
namespace {

class Sqlite : public EventStore {
 public:
  Sqlite(Path folder, Durability durability, std::string pragmas)
      : folder_(std::move(folder)), durability_(durability), pragmas_(std::move(pragmas)) {}

  void index(const EventShape& events) override {
    table_->index(events);
    tags_per_event_ = events.is_tagged ? EventShape::tags_if_tagged : 0;
  }

  void append(const Append& append) override { groups_.append(append); }
  void append_async(const Append& append, Completion& completion) override {
    groups_.append_async(append, completion);
  }

  std::uint64_t reopen_and_verify() override {
    table_.reset();
    table_ = connect();
    const auto events = table_->verify();
    check_count("tags", table_->count_tags(), events * tags_per_event_);
    return events;
  }

  void load(const std::string& stream, Digest& digest) override { table_->load(stream, digest); }
  void load_last(const std::string& stream, Digest& digest) override {
    table_->load_last(stream, digest);
  }
  Loader new_loader() override { return std::bind_front(&SqliteTable::load, connect()); }
  void scan(Digest& digest) override { table_->scan(digest); }

  void reset_relay() override { table_->mark_all_unsent(); }
  void start_relays(std::size_t count) override { table_->publish_while_writing(count); }
  std::uint64_t finish_relay() override { return table_->publish_rest(); }

  void compact() override { table_->checkpoint(); }

 private:
  std::shared_ptr<SqliteTable> connect() const {
    std::filesystem::create_directories(folder_);
    auto table = std::make_shared<SqliteTable>(folder_ / "events.db", durability_);
    // Even a reader takes the write lock for a moment, now and then.
    table->connection().execute("PRAGMA busy_timeout = 10000;" + pragmas_);
    return table;
  }

  Path folder_;
  Durability durability_;
  std::string pragmas_;
  std::size_t tags_per_event_ = 0;
  std::shared_ptr<SqliteTable> table_ = connect();
  GroupCommit groups_{[this](Appends group) { table_->write(group); }};
};

}  // namespace

std::unique_ptr<EventStore> open_sqlite(const Path& folder, Durability durability) {
  return std::make_unique<Sqlite>(folder, durability, "");
}

std::unique_ptr<EventStore> open_sqlite_tuned(const Path& folder, Durability durability) {
  return std::make_unique<Sqlite>(folder, durability, sql::small_cache);
}

}  // namespace stela::bench
