#include "message_db/postgres.hpp"

#include <array>
#include <cstring>
#include <endian.h>
#include <stdexcept>
#include <unistd.h>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace stela::bench::postgres {
namespace {

// Commits are durable, as by default. The rest gives it the best case for one machine.
constexpr std::array settings{
    "listen_addresses=",
    "fsync=on",
    "synchronous_commit=on",
    "shared_buffers=2GB",
    "wal_level=minimal",
    "max_wal_senders=0",
    "max_wal_size=8GB",
    "checkpoint_timeout=30min",
    "random_page_cost=1.1",
    "maintenance_work_mem=512MB",
    "jit=off",
    "lc_messages=C",
};

bool is_root() { return ::geteuid() == 0; }

std::string output_of(const Command& command) {
  const testing::Finished finished = testing::Process(command).wait();
  if (finished.status != 0) {
    throw std::runtime_error(fmt::format("{} failed: {}", command.front(), finished.err));
  }
  return std::string(absl::StripAsciiWhitespace(finished.out));
}

Command without_root(Command command) {
  command.insert(command.begin(), {"env", "--chdir=/"});
  if (is_root()) {
    // A change of user clears the signal that ends the server with its parent.
    command.insert(command.begin(), {"setpriv", "--reuid=postgres", "--regid=postgres",
                                     "--clear-groups", "--pdeathsig=QUIT"});
  }
  return command;
}

void require(bool holds, PGconn* connection) {
  if (!holds) throw std::runtime_error(std::string("PostgreSQL: ") + PQerrorMessage(connection));
}

}  // namespace

Server::Server(Path folder)
    : folder_(std::move(folder)), programs_(output_of({"pg_config", "--bindir"})) {
  std::filesystem::create_directories(folder_);
  if (is_root()) output_of({"chown", "postgres:", folder_});
  // This makes the folder private, which is all that guards the socket.
  output_of(without_root({programs_ + "/initdb", "--pgdata", folder_, "--username=postgres",
                          "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"}));
  Command command{programs_ + "/postgres", "-D", folder_, "-k", folder_, "-p", port().text()};
  for (const char* setting : settings) command.insert(command.end(), {"-c", setting});
  launch(without_root(command), "ready to accept connections");
}

void Server::run_script(const Path& script) const {
  output_of({"env", "-i", "PATH=" + programs_ + ":/usr/bin:/bin", "PGHOST=" + folder_.string(),
             "PGPORT=" + port().text(), "PGUSER=postgres", "bash", script});
}

std::string Server::address(std::string_view database) const {
  // An empty `hostaddr` keeps the environment from naming another server.
  return fmt::format("host='{}' hostaddr='' port={} user=postgres dbname={}", folder_.string(),
                     port().text(), database);
}

Rows::Rows(PGconn* connection, PGresult* result) : result_(result, PQclear) {
  require(PQresultStatus(result) != PGRES_FATAL_ERROR, connection);
}

std::string_view Rows::bytes(int row, int column) const {
  return {PQgetvalue(result_.get(), row, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row, column))};
}

std::uint64_t Rows::number(int row, int column) const {
  std::uint64_t big_endian = 0;
  std::memcpy(&big_endian, PQgetvalue(result_.get(), row, column), sizeof big_endian);
  return be64toh(big_endian);
}

Connection::Connection(const std::string& address)
    : handle_(PQconnectdb(address.c_str()), PQfinish) {
  require(PQstatus(handle_.get()) == CONNECTION_OK, handle_.get());
}

void Connection::execute(const char* statements) const {
  const Rows checked(handle_.get(), PQexec(handle_.get(), statements));
}

void Connection::prepare(const char* name, const char* statement) const {
  const Rows checked(handle_.get(), PQprepare(handle_.get(), name, statement, 0, nullptr));
}

Rows Connection::call(const char* name, std::span<const char* const> arguments) const {
  constexpr int binary = 1;
  return {handle_.get(), PQexecPrepared(handle_.get(), name, static_cast<int>(arguments.size()),
                                        arguments.data(), nullptr, nullptr, binary)};
}

void Connection::copy(std::string_view bytes) const {
  require(PQputCopyData(handle_.get(), bytes.data(), static_cast<int>(bytes.size())) == 1,
          handle_.get());
}

void Connection::finish_copy() const {
  require(PQputCopyEnd(handle_.get(), nullptr) == 1, handle_.get());
  while (PGresult* result = PQgetResult(handle_.get())) const Rows checked(handle_.get(), result);
}

}  // namespace stela::bench::postgres
