#pragma once

#include <span>
#include <string_view>

#include <stela/base/progress.hpp>
#include <stela/store/store.hpp>

#include "operations/arguments.hpp"

// An operator's command, apart from how it arrives: from the command line, the socket or HTTP.
namespace stela {

/// One run of an operation. Who asks is the principal of the `ContextScope`.
struct Call {
  const Store& store;
  const Arguments& arguments;
  /// Takes one JSON object, and returns false once nobody wants more.
  Visitor<std::string_view> report;
  /// Never empty.
  const StageProgress& progress;
};

struct Operation {
  enum class Needs {
    reader,  ///< A read-only store will do.
    writer,
    creator,  ///< A writer, of a store that is made if there is none.
  };

  /// Where another process gets a reader's answer.
  enum class From {
    files,
    service,  ///< If one answers, since it knows more. The answer is a single report.
  };

  /// Such as "outbox/skip".
  std::string_view name;
  Needs needs;
  /// The names of its arguments, each between spaces or at an end.
  std::string_view parameters;
  Result<void> (*run)(const Call& call);
  From from = From::files;
};

using Operations = std::span<const Operation>;

/// Fails with `not_found` if there is none, and with `bad_input` if it has no such arguments.
Result<const Operation*> find_operation(std::string_view name, const Arguments& arguments);

// The groups, each in the file of its name.
Operations backup_operations();
Operations browse_operations();
Operations metric_operations();
Operations outbox_operations();
Operations removal_operations();
Operations store_operations();

}  // namespace stela
