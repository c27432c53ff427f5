#include "admin/routes.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/str_split.h>

#include "admin/page_files.hpp"
#include "base/percent.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "operations/json_object.hpp"

namespace stela::admin {
namespace {

struct Route {
  std::string_view method;
  std::string_view path;
  std::string_view operation;
  Shape shape = Shape::object;
};

/// All that HTTP can reach. Operations that take a path, or remove data, do not belong here.
constexpr std::array routes{
    Route{"GET", "/api/status", "status"},
    Route{"GET", "/api/metrics", "metrics"},
    Route{"GET", "/api/health", "health"},
    Route{"GET", "/api/streams", "streams"},
    Route{"GET", "/api/events", "events"},
    Route{"GET", "/api/event", "event"},
    Route{"GET", "/api/chain", "chain"},
    Route{"GET", "/api/schemas", "schemas", Shape::list},
    Route{"GET", "/api/audit", "audit", Shape::list},
    Route{"GET", "/api/outbox/list", "outbox/list", Shape::list},
    Route{"POST", "/api/outbox/redrive", "outbox/redrive"},
    Route{"POST", "/api/outbox/skip", "outbox/skip"},
    Route{"POST", "/api/outbox/pause", "outbox/pause"},
    Route{"POST", "/api/outbox/resume", "outbox/resume"},
    Route{"GET", "/metrics", "metrics", Shape::prometheus},
    Route{"GET", "/healthz", "health", Shape::health},
    Route{"GET", "/readyz", "health", Shape::readiness},
};

const char* content_type_of(std::string_view path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "application/octet-stream";
}

std::string form_decoded(absl::string_view encoded) {
  std::string spaced(encoded);
  std::ranges::replace(spaced, '+', ' ');
  std::string plain;
  append_percent_decoded(plain, spaced);
  return plain;
}

void add_form(Arguments& arguments, std::string_view form) {
  for (const absl::string_view field : absl::StrSplit(to_absl(form), '&', absl::SkipEmpty())) {
    const std::size_t sign = std::min(field.find('='), field.size());
    arguments.add(form_decoded(field.substr(0, sign)),
                  form_decoded(absl::ClippedSubstr(field, sign + 1)));
  }
}

bool uses(const Request& request, std::string_view method) {
  return request.method == method || (request.method == "HEAD" && method == "GET");
}

Response needs_method(std::string_view method) {
  Response response = Response::refusal(405, "wrong_method", fmt::format("use {}", method));
  response.headers = {{"Allow", method == "GET" ? "GET, HEAD" : "POST"}};
  return response;
}

Response needs_token() {
  Response response = Response::refusal(401, "unauthorized", "the token is missing or wrong");
  response.headers = {{"WWW-Authenticate", "Bearer"}};
  return response;
}

Routed task_of(const Route& found, const Request& request, std::string_view query,
               const Guard& guard) {
  if (!uses(request, found.method)) return needs_method(found.method);
  if (found.method == "POST" && guard.read_only) {
    return Response::refusal(403, "read_only", "this dashboard is only for looking");
  }
  if (!request.body.empty() &&
      !request.content_type.starts_with("application/x-www-form-urlencoded")) {
    return Response::refusal(415, "bad_input", "send arguments in the query, or as a form");
  }
  Task task{found.operation, found.shape, {}, !guard.has_token(request)};
  if (found.shape == Shape::prometheus) task.arguments.add("format", "prometheus");
  if (found.path.starts_with("/api/")) {
    add_form(task.arguments, query);
    add_form(task.arguments, request.body);
  }
  return task;
}

}  // namespace

Routed route(const Request& request, const Guard& guard) {
  const std::string_view path = request.target.substr(0, request.target.find('?'));
  const std::string_view query =
      request.target.substr(std::min(path.size() + 1, request.target.size()));
  if (auto refusal = guard.screen(request, path == "/")) return *std::move(refusal);

  // The page's files are the same for every store, so they need no token.
  const auto files = page_files();
  const auto file = std::ranges::find(files, path == "/" ? "/index.html" : path, &PageFile::path);
  if (file != files.end()) {
    if (!uses(request, "GET")) return needs_method("GET");
    return Response{200, std::string(file->bytes), content_type_of(file->path)};
  }

  const auto* found = std::ranges::find(routes, path, &Route::path);
  const bool is_probe =
      found != routes.end() && (found->shape == Shape::health || found->shape == Shape::readiness);
  if (!is_probe && !guard.has_token(request)) return needs_token();
  if (path == "/api/dashboard") {
    if (!uses(request, "GET")) return needs_method("GET");
    return Response{200, JsonObject().flag("read_only", guard.read_only).str() + '\n'};
  }
  if (found != routes.end()) return task_of(*found, request, query, guard);
  return Response::refusal(404, "not_found", fmt::format("there is nothing at {}", excerpt(path)));
}

}  // namespace stela::admin
