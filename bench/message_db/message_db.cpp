#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include <absl/strings/str_split.h>

#include "harness/check.hpp"
#include "message_db/postgres.hpp"
#include "workloads/append.hpp"
#include "workloads/read.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

/// The server's user must be able to pass through the private folders of the run.
Path reachable_folder(const Run& run) {
  namespace fs = std::filesystem;
  auto folder = run.path("store");
  for (const Path& above : {run.settings().scratch, folder.parent_path()}) {
    fs::permissions(above, fs::perms::others_exec, fs::perm_options::add);
  }
  return folder;
}

/// Message DB in a server of its own, with a connection for each thread that will use it.
class MessageDb : public EventLog {
 public:
  MessageDb(const Run& run, std::uint32_t threads)
      : scripts_(run.settings().message_db / "database"), server_(reachable_folder(run)) {
    server_.run_script(scripts_ / "install.sh");
    for (std::uint32_t i = 0; i < threads; ++i) clients_.push_back({connect(), i, Random(i)});
  }

  void append(const Append& append) override {
    check_count("events in a commit", append.events.size(), 1);
    Client& client = client_of_this_thread();
    const Event& event = append.events.front();
    std::string id;
    spell_uuid(id, client.random);
    // It locks a stream's category until the commit ends. With one each, writers share syncs.
    const auto stream = std::to_string(client.number) + append.stream;
    // Its versions count from 0.
    const auto expected = std::to_string(static_cast<std::int64_t>(append.expected.value) - 1);
    client.connection.call("write", std::array{id.c_str(), stream.c_str(), event.type.c_str(),
                                               event.data.c_str(), expected.c_str()});
  }

  void append_async(const Append& request, Completion& completion) override {
    append(request);
    completion.finish(nullptr);
  }

  std::uint64_t reopen_and_verify() override {
    clients_.clear();
    server_.stop();
    server_.start();
    const auto connection = connect();
    connection.prepare("count", "SELECT count(*) FROM messages");
    return connection.call("count").number(0, 0);
  }

  /// Copies a history into the empty table, and indexes it afterwards.
  void fill(HistoryShape shape) {
    const auto connection = connect();
    connection.execute(
        "DROP INDEX messages_id, messages_stream, messages_category; BEGIN; TRUNCATE messages;"
        "COPY messages(stream_name, position, type, data) FROM STDIN (FREEZE)");
    History history(shape);
    for (Append append; history.next(append);) {
      const Event& event = append.events.front();
      connection.copy(fmt::format("{}\t{}\t{}\t{}\n", append.stream, append.expected.value,
                                  event.type, event.data));
    }
    connection.finish_copy();
    connection.execute("COMMIT");
    server_.run_script(scripts_ / "install-indexes.sh");
    connection.execute("VACUUM ANALYZE messages");
    connection.execute("CHECKPOINT");
  }

  void load(const std::string& stream, Digest& digest) {
    const auto rows = client_of_this_thread().connection.call("load", std::array{stream.c_str()});
    EventView event{.stream = stream};
    for (int row = 0; row < rows.count(); ++row) {
      event.position = rows.number(row, 0);
      event.version = rows.number(row, 1) + 1;
      event.id = EventIdView(rows.bytes(row, 2));
      event.type = rows.bytes(row, 3);
      event.time = postgres_epoch + std::chrono::microseconds(rows.number(row, 4));
      event.data = rows.bytes(row, 5);
      digest(event);
    }
  }

 private:
  static constexpr Time postgres_epoch = std::chrono::sys_days(std::chrono::year(2000) / 1 / 1);

  struct Client {
    postgres::Connection connection;
    std::uint32_t number;
    Random random;
  };

  postgres::Connection connect() const {
    postgres::Connection connection(server_.address("message_store"));
    connection.execute("SET search_path = message_store, public");
    connection.prepare("write", "SELECT write_message($1, $2, $3, $4, NULL, $5)");
    connection.prepare("load",
                       "SELECT global_position, position, id, type, time, data "
                       "FROM get_stream_messages($1)");
    return connection;
  }

  Client& client_of_this_thread() {
    const std::lock_guard lock(mutex_);
    const auto claim = claims_.try_emplace(std::this_thread::get_id(), claims_.size()).first;
    return clients_.at(claim->second);
  }

  Path scripts_;
  postgres::Server server_;
  std::vector<Client> clients_;
  std::mutex mutex_;
  std::map<std::thread::id, std::size_t> claims_;
};

/// A usual payload as PostgreSQL's jsonb gives it back: with spaces, and the shorter names first.
std::string as_jsonb(std::string_view payload) {
  const absl::string_view members(payload.data() + 2, payload.size() - 3);
  std::vector<std::pair<absl::string_view, absl::string_view>> fields;
  for (const absl::string_view member : absl::StrSplit(members, ",\"")) {
    fields.emplace_back(absl::StrSplit(member, "\":"));
  }
  std::ranges::sort(fields, {},
                    [](const auto& field) { return std::pair(field.first.size(), field.first); });
  std::string json;
  for (const auto& [name, value] : fields) {
    json.append(json.empty() ? "{\"" : ", \"").append(name.data(), name.size());
    json.append("\": ").append(value.data(), value.size());
  }
  return json + '}';
}

}  // namespace

void add_message_db_workloads(Suite& suite) {
  if (!exists(suite.settings().message_db / "database/install.sh")) {
    throw std::invalid_argument("--message_db needs the folder of npm's @eventide/message-db");
  }
  for (const std::uint32_t writers : {1, 8, 64}) {
    suite.add(fmt::format("durable_{}", writers), "message_db", [=](Run& run) {
      MessageDb store(run, writers);
      measure_plan(run, store, {{run.settings().streams()}, writers});
    });
  }
  suite.add("load_stream", "message_db", [](Run& run) {
    const HistoryShape shape = fixture_shape(run.settings());
    MessageDb store(run, 1);
    store.fill(shape);
    measure_loads(run, std::bind_front(&MessageDb::load, &store), ExpectedDigests(shape, as_jsonb));
  });
}

}  // namespace stela::bench
