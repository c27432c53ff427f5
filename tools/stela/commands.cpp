#include "commands.hpp"

#include "declaration.hpp"
#include "help.hpp"

namespace stela::cli {
namespace {

using namespace argument;

void declare_append(Syntax program) {
  Declaration<AppendCommand> append(program, help::append, Access::writes);
  append.pass("STREAM", name, "The stream to append to").required();
  append.pass("TYPE", name, "The event's type").required();
  append.value("DATA", append->data, any_text, "The payload, or - to read standard input");
  append.pass("--expect VERSION", expected_version,
              "Only if the stream is at this version; 0, exists or any");
  append.pass("--id ID", name, "Makes the append safe to repeat");
  append.pass("--time TIME", argument::time, "When it happened (now)");
  append.pass("--attr NAME=VALUE", any_text, "A CloudEvents attribute").repeated();
  append.pass("--tag TAG", name, "A label to read by").repeated();
  append.pass("--content-type TYPE", name, "DATA's media type (JSON)");
  append.pass("--schema-version N", ordinal, "The type's version (its only registered one)");
  append.pass("--tenant NAME", any_text, "The stream's tenant");
}

void declare_import(Syntax program) {
  Declaration<ImportCommand> load(program, help::import, Access::writes);
  ImportOptions& options = load->options;
  load.value("FILE", load->file, name, "The input, or - for standard input").required();
  load.value("--stream FIELD", options.fields.stream, name, "Holds the stream's name");
  load.value("--type FIELD", options.fields.type, name, "Holds the event's type");
  load.value("--time FIELD", options.fields.time, name, "Holds the event's time");
  load.value("--id FIELD", options.fields.id, name, "Holds the event's id");
  load.value("--timezone ZONE", options.timezone, name, "Of times without an offset (UTC)");
  load.value("--time-format FORMAT", options.time_format, name, "Such as '%d/%m/%Y %H:%M'");
  load.value("--encoding NAME", options.encoding, name, "Such as windows-1252 (UTF-8)");
  load.value("--tenant NAME", options.tenant, any_text, "The streams' tenant");
}

template <class Command>
void declare_query(Declaration<Command>& command) {
  ReadRequest& query = command->query;
  command.value("--from N", query.from, number, "Start at this position, or version of a stream");
  command.value("--since TIME", query.since, time_bound, "Only events from this time on");
  command.value("--until TIME", query.until, time_bound, "Only events before this time");
  command.values("--type TYPE", query.types, name, "Only this type; repeat it for any of several");
  command.value("--tenant NAME", query.tenant, any_text, "Only this tenant");
}

void declare_read(Syntax program) {
  Declaration<ReadCommand> read(program, help::read, Access::reads);
  ReadRequest& query = read->query;
  read.value("STREAM", query.stream, name, "One stream, instead of the whole store");
  declare_query(read);
  read.values("--tag TAG", query.tags, name, "Only with this tag; repeat it for all of several");
  read.value("--correlation ID", query.correlation, name, "Only what this request or event caused");
  read.value("--limit N", query.limit, number, "At most this many events");
  const Option backward = read.syntax().flag("--backward", "Newest first",
                                             [&query] { query.direction = Direction::backward; });
  read.flag("-f,--follow", read->follow, "Wait for new events").excludes(backward);
  const Option id = read.value("--id ID", read->id, name, "Find the one event with this id");
  read.value("--source URI", read->source, name, "That event's source (this store)").needs(id);
}

void declare_upkeep(Syntax program) {
  Declaration<StreamsCommand> streams(program, help::streams, Access::reads);
  streams.value("--prefix TEXT", streams->selection.prefix, any_text, "Only names that start so");
  streams.value("--tenant NAME", streams->selection.tenant, any_text, "Only this tenant");
  const Declaration<VerifyCommand> verify(program, help::verify, Access::reads);
  const Declaration<CompactCommand> compact(program, help::compact, Access::writes);
}

template <class Command>
void declare_retries(Declaration<Command>& command, RetryPolicy& retry) {
  command.value("--max-attempts N", retry.max_attempts, ordinal, "Before giving up on one (12)");
  command.value("--retry-delay DURATION", retry.first_delay, duration,
                "The first wait, which then doubles (1s)");
}

void declare_relay(Syntax program) {
  Declaration<RelayCommand> relay(program, help::relay, Access::writes);
  relay.value("--to URL", relay->url, name, help::url).required();
  relay.value("--name NAME", relay->name, name, "Each name has its own cursor (default)");
  relay.value("--start now|N|TIME", relay->options.start, start,
              "Where a new relay starts (the beginning)");
  relay.flag("--drain", relay->drain, "End once all that can be delivered is");
  relay.value("--payloads FORMAT", relay->options.payloads, payload_format, help::payloads);
  declare_retries(relay, relay->options.retry);
}

void declare_replay(Syntax program) {
  Declaration<ReplayCommand> replay(program, help::replay, Access::reads);
  replay.value("--to URL", replay->url, name, help::url);
  replay.value("--stream STREAM", replay->query.stream, name, "Only this stream");
  declare_query(replay);
  replay.flag("--dry-run", replay->dry_run, "Only count the events");
  replay.value("--payloads FORMAT", replay->payloads, payload_format, help::payloads);
  declare_retries(replay, replay->retry);
}

void declare_followers(Syntax program) {
  Declaration<ConsumeCommand> consume(program, help::consume, Access::writes);
  consume
      .value("--from URL", consume->url, name,
             "kafka://HOST:PORT/TOPIC or nats://HOST:PORT/SUBJECT")
      .required();
  consume.flag("--drain", consume->drain, "End once all that the topic holds is stored");
  consume.value("--group NAME", consume->group, name,
                "Under which the broker remembers how far (one of the store's own)");

  Declaration<PromoteCommand> promote(program, help::promote, Access::writes);
  promote.value("--source SOURCE", promote->source, name,
                "The primary's, if its events do not show it");
}

void declare_schema(Syntax program) {
  const Syntax schema = program.group(help::schema);
  const char* includes = "A further folder of included files";

  Declaration<SchemaCheckCommand> check(schema, help::schema_check, Access::none);
  check.value("OLD", check->old_file, name, "The .fbs file that wrote the events").required();
  check.value("NEW", check->new_file, name, "The one that is to read them").required();
  check.values("-I,--include FOLDER", check->include_folders, name, includes);

  Declaration<SchemaAddCommand> add(schema, help::schema_add, Access::writes);
  add.value("FILE", add->file, name, "A .fbs file").required();
  add.value("--type TYPE", add->choice.type, name, "The stored name (all that FILE declares)");
  add.value("--schema-version N", add->choice.version, ordinal,
            "The version (as FILE declares, or 1)");
  add.values("-I,--include FOLDER", add->include_folders, name, includes);

  const Declaration<SchemaListCommand> list(schema, help::schema_list, Access::reads);

  Declaration<SchemaShowCommand> show(schema, help::schema_show, Access::reads);
  show.value("TYPE", show->choice.type, name, "The stored name").required();
  show.value("--schema-version N", show->choice.version, ordinal, "The version (the highest)");
  show.value("--revision N", show->revision, ordinal, "The revision (the newest)");
}

}  // namespace

void declare_commands(Syntax program) {
  for (const auto declare :
       {declare_append, declare_import, declare_read, declare_status, declare_upkeep, declare_relay,
        declare_replay, declare_followers, declare_outbox, declare_schema, declare_serve,
        declare_metrics, declare_run, declare_backups, declare_removal}) {
    declare(program);
  }
}

}  // namespace stela::cli
