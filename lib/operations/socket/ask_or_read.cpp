#include "operations/socket/ask_or_read.hpp"

#include "base/errors.hpp"
#include "operations/operation.hpp"

namespace stela::operator_socket {

Result<void> ask_or_read(const std::string& folder, const Request& request,
                         const std::function<Result<Store>()>& open,
                         Visitor<std::string_view> report, const StageProgress& progress) {
  const Operation& operation = *STELA_TRY(find_operation(request.operation, request.arguments));
  if (operation.from == Operation::From::service) {
    // Held back, since a service that falls silent midway is followed by the files.
    std::string answer;
    const auto keep = [&](std::string_view json) { answer = json; };
    if (ask(folder, request, {.report = keep, .patience = std::chrono::seconds(2)}).outcome) {
      report(answer);
      return {};
    }
  }
  const Store store = STELA_TRY(open());
  return operation.run({store, request.arguments, report, progress});
}

}  // namespace stela::operator_socket
