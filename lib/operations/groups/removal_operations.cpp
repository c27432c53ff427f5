#include <array>

#include <stela/removal/removal.hpp>

#include "operations/json_object.hpp"
#include "operations/operation.hpp"

namespace stela {
namespace {

/// Nothing is changed unless the operator has said yes.
RemovalOptions options_of(const Call& call) {
  return {.dry_run = !call.arguments.flag("yes"), .progress = call.progress};
}

Result<void> run_erase(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Erasure erasure{.streams = STELA_TRY(arguments.all("stream", argument::name)),
                        .tag = arguments.text("tag").value_or(""),
                        .whole_tenant = arguments.flag("all"),
                        .tenant = arguments.text("tenant")};
  const RemovalOptions options = options_of(call);
  const Erased erased = STELA_TRY(erase(call.store, erasure, options));
  call.report(JsonObject()
                  .flag("dry_run", options.dry_run)
                  .number("events", erased.events)
                  .number("streams", erased.streams)
                  .number("parked_messages", erased.parked_messages)
                  .number("unsearched", erased.unsearched)
                  .raw("rebuilt", json_texts(erased.rebuilt))
                  .raw("emptied", json_texts(erased.emptied))
                  .raw("not_rebuilt", json_texts(erased.not_rebuilt))
                  .raw("remains",
                       json_texts({"names of tenants, streams and types", "ids, sources and times",
                                   erasure.whole_tenant ? "events of other tenants that quote them"
                                                        : "rows of your own tables",
                                   "earlier backups", "what relays have published"}))
                  .str());
  return {};
}

Result<void> report(const Call& call, const Result<Truncated>& result) {
  const Truncated truncated = STELA_TRY(result);
  call.report(JsonObject()
                  .flag("dry_run", options_of(call).dry_run)
                  .number("events", truncated.events)
                  .number("kept", truncated.kept)
                  .text("needed_by", truncated.needed_by)
                  .str());
  return {};
}

Result<void> run_truncate(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Truncation truncation{
      .stream = arguments.text("stream").value_or(""),
      .prefixes = STELA_TRY(arguments.all("prefix", argument::name)),
      .all_streams = arguments.flag("all"),
      .tenant = arguments.text("tenant"),
      .before_version = STELA_TRY(arguments.get("before-version", argument::number)),
      .committed_before = STELA_TRY(arguments.get("committed-before", argument::time_bound))};
  return report(call, truncate(call.store, truncation, options_of(call)));
}

Result<void> run_delete(const Call& call) {
  return report(call, delete_stream(call.store, STELA_TRY(call.arguments.required("stream")),
                                    call.arguments.text("tenant"), options_of(call)));
}

template <bool Closes>
Result<void> run_closing(const Call& call) {
  const std::string stream = STELA_TRY(call.arguments.required("stream"));
  const auto tenant = call.arguments.text("tenant");
  STELA_TRY((Closes ? close_stream : reopen_stream)(call.store, stream, tenant));
  call.report(JsonObject().text("stream", stream).flag("closed", Closes).str());
  return {};
}

using enum Operation::Needs;

constexpr std::array operations{
    Operation{"erase", writer, "stream tag all tenant yes", run_erase},
    Operation{"truncate", writer, "stream prefix all tenant committed-before before-version yes",
              run_truncate},
    Operation{"delete", writer, "stream tenant yes", run_delete},
    Operation{"close", writer, "stream tenant", run_closing<true>},
    Operation{"reopen", writer, "stream tenant", run_closing<false>},
};

}  // namespace

Operations removal_operations() { return operations; }

}  // namespace stela
