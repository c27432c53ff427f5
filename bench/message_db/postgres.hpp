#pragma once

#include <cstdint>
#include <libpq-fe.h>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "harness/process.hpp"
#include "support/servers/server.hpp"

namespace stela::bench::postgres {

/// A new PostgreSQL server whose data and only socket are in `folder`. It runs as this user, or as
/// "postgres" in place of root.
class Server : public testing::Server {
 public:
  explicit Server(Path folder);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Waits for its connections to close.
  ~Server() { stop(); }

  /// Runs a shell script that calls `psql`, so that it can reach no other server.
  void run_script(const Path& script) const;
  std::string address(std::string_view database) const;

 private:
  Path folder_;
  std::string programs_;
};

/// What a statement returned, in binary form.
class Rows {
 public:
  /// Throws if `result` is a failure.
  Rows(PGconn* connection, PGresult* result);

  int count() const { return PQntuples(result_.get()); }
  std::string_view bytes(int row, int column) const;
  /// Of a column with 64 bits.
  std::uint64_t number(int row, int column) const;

 private:
  std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

/// For one thread at a time. Failures are thrown.
class Connection {
 public:
  explicit Connection(const std::string& address);

  /// Any number of statements, whose rows are dropped.
  void execute(const char* statements) const;
  void prepare(const char* name, const char* statement) const;
  Rows call(const char* name, std::span<const char* const> arguments = {}) const;

  /// Each follows the `execute` of a COPY FROM STDIN.
  void copy(std::string_view bytes) const;
  void finish_copy() const;

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_;
};

}  // namespace stela::bench::postgres
