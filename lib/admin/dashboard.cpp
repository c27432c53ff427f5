#include <stela/dashboard.hpp>

#include "admin/answer.hpp"
#include "admin/server.hpp"
#include "base/log.hpp"
#include "store/tenancy.hpp"
#include "transport/listener.hpp"

namespace stela {
namespace {

Result<admin::Guard> guard_for(const DashboardOptions& options) {
  admin::Guard guard{options.token ? STELA_TRY(options.token.reveal()) : admin::random_token(),
                     options.host_names, options.read_only};
  STELA_TRY(admin::check_token(guard.token));
  guard.host_names.push_back(options.host);
  return guard;
}

/// The address that a browser on this machine would use.
std::string url_of(Endpoint address) {
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  return fmt::format("http://{}/", address.str());
}

}  // namespace

Dashboard::Dashboard() = default;
Dashboard::Dashboard(Dashboard&&) noexcept = default;
Dashboard& Dashboard::operator=(Dashboard&&) noexcept = default;
Dashboard::~Dashboard() = default;

Result<Dashboard> Dashboard::start(const Store& store, const DashboardOptions& options) {
  if (Tenancy::bound(store)) {
    return make_error(ErrorCode::bad_input,
                      "a dashboard shows the whole store, so a tenant's handle cannot start it");
  }
  const admin::Guard guard = STELA_TRY(guard_for(options));
  FileDescriptor listener = STELA_TRY(listen_on({options.host, options.port}));
  const Endpoint address = STELA_TRY(address_of(listener));
  if (!address.host.starts_with("127.") && address.host != "::1") {
    log(LogLevel::warning,
        fmt::format(
            "the dashboard listens on {}, where its token and the events travel unencrypted",
            address.str()));
  }

  const auto has_token = [guard](const admin::Request& request) {
    return guard.has_token(request);
  };
  const auto answer = [store, guard](const admin::Request& request) {
    admin::Routed routed = admin::route(request, guard);
    if (const auto* task = std::get_if<admin::Task>(&routed)) return admin::answer(store, *task);
    return std::get<admin::Response>(std::move(routed));
  };
  Dashboard dashboard;
  dashboard.server_ = STELA_TRY(admin::Server::start(std::move(listener), {has_token, answer}));
  dashboard.url_ = url_of(address);
  dashboard.link_ = dashboard.url_ + "#token=" + guard.token;
  return dashboard;
}

}  // namespace stela
