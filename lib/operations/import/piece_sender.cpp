#include "operations/import/piece_sender.hpp"

#include <array>

#include "base/bytes.hpp"
#include "schema/registry.hpp"
#include "store/spans.hpp"

namespace stela {
namespace {

/// Each costs a sync, and the service's own commits wait behind it.
constexpr std::size_t piece_bytes = 256 << 10;

constexpr std::array texts{&Event::type,         &Event::data,   &Event::id,
                           &Event::content_type, &Event::source, &Event::subject};

void put_incoming(std::string& out, const IncomingEvent& incoming) {
  const Event& event = incoming.event;
  put_text(out, incoming.stream);
  for (const auto& field : Context::fields) put_text(out, incoming.context.*field.member);
  for (const auto member : texts) put_text(out, event.*member);
  put_varint(out, event.time ? 1 : 0);
  if (event.time) put_fixed(out, *event.time);
  put_fixed(out, event.schema_version);
  put_fixed(out, event.data_form);
  put_varint(out, event.tags.size());
  for (const std::string& tag : event.tags) put_text(out, tag);
  put_varint(out, event.attributes.size());
  for (const auto& [name, value, kind] : event.attributes) {
    put_text(out, name);
    put_text(out, value);
    put_fixed(out, kind);
  }
}

std::size_t take_count(ByteReader& in, std::size_t most) {
  const std::uint64_t count = in.varint();
  if (count <= most) return count;
  in.fail();
  return 0;
}

IncomingEvent take_incoming(ByteReader& in) {
  IncomingEvent incoming{.stream = std::string(in.text())};
  Event& event = incoming.event;
  for (const auto& field : Context::fields) incoming.context.*field.member = in.text();
  for (const auto member : texts) event.*member = in.text();
  if (in.varint() != 0) event.time = in.fixed<Time>();
  event.schema_version = in.fixed<std::uint32_t>();
  event.data_form = in.fixed<DataForm>();
  if (event.data_form > DataForm::binary) in.fail();
  event.tags.resize(take_count(in, limits::tags));
  for (std::string& tag : event.tags) tag = in.text();
  event.attributes.resize(take_count(in, limits::attributes));
  for (auto& [name, value, kind] : event.attributes) {
    name = in.text();
    value = in.text();
    kind = in.fixed<AttributeKind>();
    if (kind > AttributeKind::boolean) in.fail();
  }
  return incoming;
}

Result<schema::History> history_in(const std::string& bytes) {
  return schema::History::decode(bytes);
}

}  // namespace

Result<void> PieceSender::add_schemas(std::span<const schema::History> histories) {
  Arguments arguments;
  for (const schema::History& history : histories) arguments.add("schema", history.encode());
  return histories.empty() ? Result<void>() : send_(arguments);
}

Result<void> PieceSender::add(const IncomingEvent& incoming) {
  put_incoming(piece_, incoming);
  ++gathered_;
  return piece_.size() < piece_bytes ? Result<void>() : finish();
}

Result<void> PieceSender::finish() {
  if (piece_.empty()) return {};
  STELA_TRY(send_(Arguments().add("events", std::exchange(piece_, {}))));
  stored_ += std::exchange(gathered_, 0);
  return {};
}

Result<void> store_piece(const Call& call) {
  // The events keep their own principals, and do not get the operator's.
  const auto scope = ContextScope::exactly({});
  const auto histories = STELA_TRY(call.arguments.all("schema", history_in));
  if (!histories.empty()) STELA_TRY(schema::merge_histories(call.store, histories));
  const std::string piece = call.arguments.text("events").value_or("");
  Commit commit;
  for (ByteReader in(piece); !in.at_end();) {
    const IncomingEvent incoming = take_incoming(in);
    if (in.failed()) return make_error(ErrorCode::bad_input, "a piece of an import is malformed");
    commit.append(incoming.stream, Expect::any, incoming.event, incoming.context);
  }
  const Untraced as_they_are;
  STELA_TRY(call.store.commit(commit, Durability::durable));
  return {};
}

}  // namespace stela
