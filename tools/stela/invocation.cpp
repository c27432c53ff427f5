#include "invocation.hpp"

#include "operations/operation.hpp"
#include "operations/socket/ask_or_open.hpp"
#include "operations/socket/ask_or_read.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"

namespace stela::cli {
namespace {

using namespace std::chrono_literals;
using operator_socket::ask_or_open;

/// Even a caller who will not wait for a lock must give a service time to answer.
constexpr std::chrono::milliseconds least_patience = 2s;

}  // namespace

Result<std::optional<Store>> Invocation::open_unless_served(OpenMode mode) const {
  const auto ignore = [](std::string_view /*report*/) {};
  return ask_or_open(store_path, lock_timeout, mode, {"service"},
                     {.report = ignore, .patience = std::max(lock_timeout, least_patience)});
}

Result<void> Invocation::perform(std::string_view operation, const Arguments& arguments,
                                 const std::function<void(const Report&)>& show) {
  using enum Operation::Needs;
  const Operation& found = *STELA_TRY(find_operation(operation, arguments));
  ProgressBar bar;
  // A signal simply ends a reader, unless it has begun to report progress.
  const std::stop_token stop = found.needs == reader ? std::stop_token() : stop_on_signal();
  const StageProgress progress = [&](std::string_view stage, double fraction) {
    bar.show(stage, fraction);
    return !stop_on_signal().stop_requested();
  };
  const auto report = [&](std::string_view line) {
    bar.erase();
    if (json) return out.line(line);
    show(Report::parse(line).value());
    return out.is_open();
  };
  const operator_socket::Request request{std::string(operation), arguments};
  if (found.needs == reader) {
    const auto open_files = [this] { return open(OpenMode::read_only); };
    return operator_socket::ask_or_read(store_path, request, open_files, report, progress);
  }
  const std::optional<Store> store = STELA_TRY(ask_or_open(
      store_path, lock_timeout, found.needs == writer ? OpenMode::existing : OpenMode::create,
      request, {report, progress, stop, std::max(lock_timeout, least_patience)}));
  if (!store) return {};
  STELA_TRY(found.run({*store, arguments, report, progress}));
  return store->close();
}

}  // namespace stela::cli
