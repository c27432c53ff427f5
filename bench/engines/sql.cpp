#include "engines/sql.hpp"

#include <stdexcept>

namespace stela::bench::sql {
namespace {

void check_status(sqlite3* connection, int status) {
  if (status != SQLITE_OK) {
    throw std::runtime_error(std::string("SQLite: ") + sqlite3_errmsg(connection));
  }
}

}  // namespace

Connection::Connection(const Path& file) {
  // Memory statistics would take a global lock for every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(file.c_str(), &opened, flags, nullptr);
  handle_.reset(opened);
  check_status(opened, status);
  execute(tuning);
}

void Connection::execute(const std::string& statements) const {
  check_status(handle(), sqlite3_exec(handle(), statements.c_str(), nullptr, nullptr, nullptr));
}

Statement::Statement(const Connection& connection, const char* text)
    : connection_(connection.handle()) {
  sqlite3_stmt* prepared = nullptr;
  check_status(connection_, sqlite3_prepare_v3(connection_, text, -1, SQLITE_PREPARE_PERSISTENT,
                                               &prepared, nullptr));
  handle_.reset(prepared);
}

void Statement::bind(int index, std::uint64_t number) {
  check_status(connection_,
               sqlite3_bind_int64(handle_.get(), index, static_cast<sqlite3_int64>(number)));
}

void Statement::bind(int index, std::string_view text) {
  check_status(connection_, sqlite3_bind_text64(handle_.get(), index, text.data(), text.size(),
                                                SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind(int index, std::span<const std::byte> blob) {
  check_status(connection_,
               sqlite3_bind_blob64(handle_.get(), index, blob.data(), blob.size(), SQLITE_STATIC));
}

bool Statement::step() {
  if (sqlite3_step(handle_.get()) == SQLITE_ROW) return true;
  check_status(connection_, sqlite3_reset(handle_.get()));
  return false;
}

}  // namespace stela::bench::sql
