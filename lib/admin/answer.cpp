#include "admin/answer.hpp"

#include <unistd.h>

#include <stela/operations/metrics.hpp>

#include "base/guarded.hpp"
#include "operations/json_object.hpp"
#include "operations/observe/status.hpp"
#include "operations/operation.hpp"
#include "operations/report.hpp"
#include "operations/socket/ask_or_open.hpp"
#include "operations/socket/ask_or_read.hpp"
#include "store/audit.hpp"
#include "store/companion.hpp"

namespace stela::admin {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_reports = 1000;
constexpr std::size_t max_report_bytes = 8 << 20;

struct Reports {
  std::vector<std::string> objects{};
  std::size_t bytes = 0;
  bool is_cut = false;

  bool operator()(std::string_view object) {
    is_cut = objects.size() == max_reports || bytes > max_report_bytes;
    if (!is_cut) bytes += objects.emplace_back(object).size();
    return !is_cut;
  }
};

Result<void> perform(const Store& store, const Task& task, Reports& reports) {
  const Operation& operation = *STELA_TRY(find_operation(task.operation, task.arguments));
  const operator_socket::Request request{std::string(task.operation), task.arguments, "dashboard"};
  const auto run_on = [&](const Store& chosen) {
    const StageProgress progress;
    return operation.run({chosen, task.arguments, reports, progress});
  };
  const std::string& folder = folder_of(store);
  const bool is_writer = is_live(store);

  if (operation.needs != Operation::Needs::reader) {
    const ContextScope scope({.principal = request.principal(user_name(::geteuid()))});
    if (is_writer) return run_on(store);
    const auto opened = STELA_TRY(operator_socket::ask_or_open(
        folder, 2s, OpenMode::existing, request, {.report = reports, .patience = 10s}));
    if (!opened) return {};
    STELA_TRY(run_on(*opened));
    return opened->close();
  }
  if (is_writer) return run_on(store);
  const auto refreshed = [&]() -> Result<Store> {
    STELA_TRY(store.refresh());
    return store;
  };
  return operator_socket::ask_or_read(folder, request, refreshed, reports);
}

Result<Response> response_to(const Store& store, const Task& task) {
  Reports reports;
  STELA_TRY(perform(store, task, reports));
  if (task.shape == Shape::list) {
    Response response{200, json_list(reports.objects) + '\n'};
    if (reports.is_cut) response.headers = {{"Stela-Cut", "true"}};
    return response;
  }
  const std::string object = reports.objects.empty() ? "{}" : std::move(reports.objects.back());
  if (task.shape == Shape::object) return Response{200, object + '\n'};
  const Report report = STELA_TRY(Report::parse(object));
  if (task.shape == Shape::prometheus) {
    return Response{200, report["text"].text(), prometheus_content_type.data()};
  }
  // Sound files may need no operator, but without their service they can take no traffic.
  const bool is_well =
      task.shape == Shape::health ? bool(report["healthy"]) : report["live"] && report["ready"];
  return Response{is_well ? 200U : 503U, object + '\n'};
}

}  // namespace

Response answer(const Store& store, const Task& task) {
  Result<Response> response = result_of(task.operation, [&] { return response_to(store, task); });
  if (task.is_anonymous) return {response ? response->status : 503, "", "text/plain"};
  return response ? *std::move(response) : Response::failure(response.error());
}

}  // namespace stela::admin
