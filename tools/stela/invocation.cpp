#include "invocation.hpp"

#include "operations/operation.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"

namespace stela::cli {

Result<void> Invocation::perform(std::string_view operation, const Arguments& arguments,
                                 const std::function<void(const Report&)>& show) {
  using enum Operation::Needs;
  const Operation& found = *STELA_TRY(find_operation(operation, arguments));
  const Store store = STELA_TRY(open(found.needs == reader   ? OpenMode::read_only
                                     : found.needs == writer ? OpenMode::existing
                                                             : OpenMode::create));
  ProgressBar bar;
  const std::stop_token stop = stop_on_signal();
  const Progress progress = [&](std::string_view stage, double fraction) {
    bar.show(stage, fraction);
    return !stop.stop_requested();
  };
  const auto report = [&](std::string_view line) {
    if (json) return out.line(line);
    show(Report::parse(line).value());
    return out.is_open();
  };
  STELA_TRY(found.run({store, arguments, report, progress}));
  return store.close();
}

}  // namespace stela::cli
