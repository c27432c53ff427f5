#pragma once

#include "declaration.hpp"

namespace stela::cli {

namespace help {

inline constexpr const char* url =
    "- for standard output, file:PATH, or a broker: kafka://, nats://, amqp://, http(s)://";

inline constexpr const char* payloads = "FlatBuffers as they are stored, or as json (stored)";

inline constexpr Help stela{"stela", "An event store that publishes its events, in order.",
                            R"(Examples:
  stela append orders.db order-17 OrderPlaced '{"total": 42}'
  stela read orders.db order-17
  stela relay orders.db --to file:orders.jsonl --drain

Exit status: 0 done, 1 failed, 2 wrong usage or bad input, 3 version conflict.)"};

inline constexpr Help append{"append", "Append one event, creating the store if needed",
                             R"(Examples:
  stela append orders.db order-17 OrderPlaced '{"total": 42}' --expect 0
  stela append orders.db order-17 OrderPaid --id payment-981 --attr correlationid=r-5
  stela append orders.db order-17 InvoiceIssued - --content-type application/pdf <17.pdf)"};

inline constexpr Help import{
    "import", "Import CSV, JSON Lines, a JSON array or CloudEvents",
    R"(FIELD is a column's name or a dotted path. Without any, the input is CloudEvents.
A file with a bad record stores nothing. Importing a file again adds only what is new.

Examples:
  stela import db tickets.csv --stream CaseID --type Activity --time Completed
  stela import db quakes.jsonl --stream properties.net --type properties.type --id id
  stela read db --json | stela import copy.db -)"};

inline constexpr Help read{"read", "Print the events of a stream or of the whole store",
                           R"(TIME is RFC 3339, a date, or an age such as 2h.

Examples:
  stela read orders.db order-17
  stela read orders.db --backward --limit 10
  stela read orders.db --correlation r-5 --since 1d
  stela read orders.db --type OrderPaid --since 2h --follow --json)"};

inline constexpr Help streams{"streams", "List the streams", R"(Example:
  stela streams orders.db --prefix order-)"};

inline constexpr Help status{"status", "Show the store, what is wrong, and what to run next",
                             R"(It works while a service has the store open, even one that hangs.

Examples:
  stela status orders.db
  stela status orders.db --json | jq '.problems[] | .text')"};

inline constexpr Help audit{"audit", "Show who changed what, the newest first", R"(Example:
  stela audit orders.db --limit 20)"};

inline constexpr Help completion{"completion", "Print a script that completes commands in a shell",
                                 R"help(Examples:
  source <(stela completion bash)
  stela completion zsh >"${fpath[1]}/_stela"
  stela completion fish >~/.config/fish/completions/stela.fish)help"};

inline constexpr Help verify{"verify", "Read everything and check it for damage", R"(Example:
  stela verify orders.db)"};

inline constexpr Help compact{"compact", "Rewrite the store in its smallest form", R"(Example:
  stela compact orders.db)"};

inline constexpr Help relay{"relay", "Publish events, and remember how far",
                            R"(It runs until SIGINT or SIGTERM, unless given --drain.

Examples:
  stela relay orders.db --to file:orders.jsonl --drain
  stela relay orders.db --to - --name audit --start 2024-01-31)"};

inline constexpr Help replay{"replay", "Send stored events again, leaving every relay alone",
                             R"(TIME is RFC 3339, a date, or an age such as 2h.

Examples:
  stela replay orders.db --to - --since 2024-01-31
  stela replay orders.db --to file:17.jsonl --stream order-17 --dry-run)"};

inline constexpr Help consume{
    "consume", "Build a follower store from what relays send to a topic",
    R"(It runs until SIGINT or SIGTERM, unless given --drain. It stops at a fork, a gap in a
stream's versions, or a stream that two stores claim.

Example:
  stela consume replica.db --from kafka://localhost:9092/orders --drain)"};

inline constexpr Help promote{"promote", "Make a follower its primary's successor",
                              R"(Stop the primary for good, and drain the topic, first.

Example:
  stela promote standby.db)"};

inline constexpr Help outbox{"outbox", "See and mend what a relay has yet to publish", R"(Examples:
  stela outbox list orders.db --name billing
  stela outbox redrive orders.db --name billing)"};

inline constexpr Help outbox_list{"list", "List retrying, held and dead events", R"(Example:
  stela outbox list orders.db --name billing)"};

inline constexpr Help outbox_show{"show", "Show whether events were published, and when",
                                  R"(Example:
  stela outbox show orders.db 1207 1208)"};

inline constexpr Help outbox_redrive{"redrive", "Try events again; by default every dead letter",
                                     R"(Examples:
  stela outbox redrive orders.db
  stela outbox redrive orders.db 1207 --name billing)"};

inline constexpr Help outbox_skip{"skip", "Give up on events, so that their streams go on",
                                  R"(Examples:
  stela outbox skip orders.db 1207
  stela outbox skip orders.db --all --yes)"};

inline constexpr Help outbox_pause{"pause", "Publish nothing until resumed", R"(Example:
  stela outbox pause orders.db --name billing)"};

inline constexpr Help outbox_resume{"resume", "End a pause", R"(Example:
  stela outbox resume orders.db --name billing)"};

inline constexpr Help outbox_retarget{"retarget", "Let a relay go on to another destination",
                                      R"(Example:
  stela outbox retarget orders.db --to file:new.jsonl)"};

inline constexpr Help outbox_remove{"remove", "Forget a relay, with its cursor", R"(Example:
  stela outbox remove orders.db --name audit)"};

inline constexpr Help schema{"schema", "Check, register and show FlatBuffers schemas", R"(Examples:
  stela schema check released/order.fbs order.fbs
  stela schema add orders.db order.fbs --type OrderPlaced)"};

inline constexpr Help schema_check{"check", "Tell whether a new schema reads what an old one wrote",
                                   R"(It exits with 1 if stored events are at risk.

Example:
  stela schema check released/order.fbs order.fbs)"};

inline constexpr Help schema_add{"add", "Register schemas, creating the store if needed",
                                 R"(One that would misread stored events is refused.

Examples:
  stela schema add orders.db events.fbs
  stela schema add orders.db order.fbs --type OrderPlaced --schema-version 2)"};

inline constexpr Help schema_list{"list", "List the registered types and versions", R"(Example:
  stela schema list orders.db)"};

inline constexpr Help schema_show{"show", "Print a registered schema as a .fbs file", R"(Example:
  stela schema show orders.db OrderPlaced --schema-version 2)"};

}  // namespace help
}  // namespace stela::cli
