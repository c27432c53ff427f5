#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <stela/base/broker.hpp>
#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

// Link `stela::admin`.
namespace stela {

namespace admin {
class Server;
}

struct DashboardOptions {
  /// Where to listen. There is no TLS, so reach any other address than loopback through a proxy.
  std::string host = "127.0.0.1";
  /// 0: any that is free.
  std::uint16_t port = 7411;
  /// At least 16 letters, digits or "-._~+/=". Unset: a random one, which `link` holds.
  Secret token{};
  /// The names by which it is reached, besides "localhost", `host` and numeric addresses.
  std::vector<std::string> host_names{};
  /// Refuses to redrive, skip, pause and resume.
  bool read_only = false;
};

/// Serves a store's dashboard, HTTP API, metrics and health checks, from threads of its own, until
/// it is destroyed. It keeps the store open, and answers 503 once that has been closed.
///
/// With a read-only store it shows the latest commits, and asks the service that has the store open
/// for the rest.
class [[nodiscard]] Dashboard {
 public:
  /// Fails with `io` if the port is taken, and with `bad_input` for a tenant's handle.
  static Result<Dashboard> start(const Store& store, const DashboardOptions& options = {});

  Dashboard(Dashboard&&) noexcept;
  Dashboard& operator=(Dashboard&&) noexcept;
  /// Waits for the requests that are under way.
  ~Dashboard();

  /// Such as "http://127.0.0.1:7411/".
  const std::string& url() const { return url_; }
  /// The address that opens the page without asking for the token. Keep it out of logs.
  const std::string& link() const { return link_; }

 private:
  Dashboard();

  std::unique_ptr<admin::Server> server_;
  std::string url_;
  std::string link_;
};

}  // namespace stela
