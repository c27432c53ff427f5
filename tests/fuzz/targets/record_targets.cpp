// What the store keeps in RocksDB's keys and values.

#include <map>

#include <stela/cloudevents/cloudevents.hpp>
#include <stela/domain/plain.hpp>

#include "base/event_content.hpp"
#include "delivery/inbox_entry.hpp"
#include "delivery/records.hpp"
#include "fuzz/targets/target.hpp"
#include "store/format/checksum.hpp"
#include "store/format/records.hpp"

namespace stela::fuzz {
namespace {

const Identity& identity() {
  static const Identity fixed{.id = {1, 2}, .source = "urn:fuzz"};
  return fixed;
}

/// A record's input is the number in its key, and its value without the seal.
struct Sealed {
  std::uint64_t number = 0;
  std::string value;

  explicit Sealed(std::string_view input) {
    ByteReader in(input);
    number = in.varint();
    put_fixed(value, static_cast<std::uint32_t>(checksum(in.rest()) + number));
    value.append(in.rest());
  }

  static std::string input_for(std::uint64_t number, std::string_view value) {
    std::string input;
    put_varint(input, number);
    return input.append(value.substr(sizeof(std::uint32_t)));
  }
};

std::string json_of(const EventView& event) {
  std::string json;
  write_cloudevent(json, event);
  return json;
}

/// Whatever decodes is one line of JSON, and says the same once it is encoded again.
bool check_body(const Segment& segment) {
  if (segment.is_removed()) return true;
  EventDecoder decoder(identity());
  EventDecoder second(identity());
  const auto check_event = [&](const EventView& event, std::string_view encoded) {
    const std::string json = json_of(event);
    expect(is_json(json) && json.find('\n') == std::string::npos);
    const std::string body = std::string(context_of_body(segment.body)).append(encoded);
    Segment single = segment;
    single.first_position = event.position;
    single.first_version = event.version;
    single.count = 1;
    single.body = body;
    expect(second.walk(single, [&](const EventView& alone) { return json_of(alone) == json; }) ==
           Walk::finished);
    ContextView context = decode_context(body);
    context.tenant = event.context.tenant;
    expect(context == event.context);
    return true;
  };
  return decoder.walk_encoded(segment, check_event) == Walk::finished;
}

bool is_same_place(const Segment& left, const Segment& right) {
  const auto place = [](const Segment& segment) {
    return std::tie(segment.first_position, segment.first_version, segment.count,
                    segment.commit_time, segment.id_salt, segment.body);
  };
  return place(left) == place(right);
}

Segment sample_segment(std::uint64_t count) {
  static std::string body;
  body.clear();
  put_context(body, {.principal = "ann", .correlation_id = "c-1", .baggage = "k=v"});
  put_event(body, full_event(), "order-1");
  if (count == 2) put_event(body, {.type = "Paid", .data = "\xFF"}, "order-1");
  return {.name = {"acme", "order-1"},
          .first_version = 3,
          .first_position = 7,
          .count = count,
          .commit_time = Time(std::chrono::seconds(5)),
          .id_salt = 9,
          .body = body,
          .ends_commit = true};
}

bool event_body(std::string_view input) {
  ByteReader in(input);
  Segment segment;
  segment.count = in.varint();
  segment.body = in.rest();
  return check_body(segment);
}

Inputs event_body_seeds() { return {"\2" + std::string(sample_segment(2).body)}; }

bool stream_record(std::string_view input) {
  const Sealed record(input);
  Segment segment;
  if (!decode_stream_record(record.number, record.value, segment)) return false;
  expect(segment.last_version() == record.number && segment.first_version >= 1);
  std::string again;
  encode_stream_record(again, segment);
  Segment second;
  expect(!decode_stream_record(record.number + 1, again, second));
  expect(decode_stream_record(record.number, again, second) && is_same_place(segment, second));
  return check_body(segment);
}

Inputs stream_record_seeds() {
  Inputs seeds;
  const Segment events = sample_segment(2);
  for (const Segment& segment : {events, stub_of(events)}) {
    std::string value;
    encode_stream_record(value, segment);
    seeds.push_back(Sealed::input_for(segment.last_version().value, value));
  }
  return seeds;
}

bool tag_record(std::string_view input) {
  const Sealed record(input);
  Segment single;
  if (!decode_tag_record(record.number, record.value, single)) return false;
  std::string again;
  encode_tag_record(again, single, "");
  Segment second;
  expect(decode_tag_record(record.number, again, second) && is_same_place(single, second));
  expect(second.name.prefix() == single.name.prefix());
  return check_body(single);
}

Inputs tag_record_seeds() {
  std::string value;
  encode_tag_record(value, sample_segment(1), "");
  return {Sealed::input_for(7, value)};
}

bool outbox_record(std::string_view input) {
  const Sealed record(input);
  NumberedKey key;
  const Result<Run> run = Run::decode(key.at(record.number), record.value);
  if (!run) return false;
  RunBuilder builder;
  Position next = run->first;
  bool has_events = false;
  const Walk walked = run->walk([&](const Segment& segment) {
    expect(segment.first_position == next && segment.last_position() <= record.number);
    next = segment.last_position() + 1;
    has_events |= !segment.is_removed();
    builder.add(segment);
    return check_body(segment) ? Walk::finished : Walk::malformed;
  });
  if (walked != Walk::finished) return false;
  expect(run->is_gap() == !has_events);
  const Run again =
      Run::decode(key.at(record.number), builder.finish(run->head, run->id_salt)).value();
  expect(again.first == run->first && again.head.streams == run->head.streams);
  expect(again.walk([](const Segment&) { return Walk::finished; }) == Walk::finished);
  return true;
}

Inputs outbox_record_seeds() {
  RunBuilder builder;
  Segment gap;
  gap.count = 4;
  builder.add(gap);
  builder.add(sample_segment(2));
  return {Sealed::input_for(8, builder.finish({8, 2, Time()}, 9))};
}

/// Keys give their names back, and sort as their names and numbers do.
bool keys(std::string_view input) {
  const Inputs parts = parts_of(input, 4);
  // Repair takes keys from damaged files.
  (void)StreamName::of(parts[0]);
  (void)RowName::of(parts[0]);
  if (parts[0].size() >= key_number_bytes) (void)Span::of(parts[0]);
  if (input.find('\0') != std::string_view::npos) return false;

  const auto key_of = [](const std::string& tenant, const std::string& stream) {
    const std::string prefix = StreamName{tenant, stream}.prefix();
    expect(StreamName::of(prefix).tenant == tenant && StreamName::of(prefix).stream == stream);
    std::string key(NumberedKey(prefix).at(checksum(stream)));
    expect(key_prefix(key) == prefix && sortable_suffix(key) == checksum(stream));
    return key;
  };
  expect((key_of(parts[0], parts[1]) <=> key_of(parts[2], parts[3])) ==
         (std::tie(parts[0], parts[1]) <=> std::tie(parts[2], parts[3])));
  const std::string key = ended(parts[2]) + parts[3];
  const std::string full = row_key(parts[0], parts[1], key);
  const RowName row = RowName::of(full);
  expect(row.table == parts[0] && row.tenant == parts[1] && row.key == key);
  return true;
}

Inputs key_seeds() { return {joined({"acme", "order-1", "acme", "order-10"}), "t1-a-long-key"}; }

struct Basket {
  std::string owner;
  std::optional<std::int16_t> count;
  std::vector<std::variant<bool, double, std::uint64_t>> items;
  std::map<std::string, Time> seen;
};

bool plain_value(std::string_view input) {
  std::string shown;
  detail::PlainReader any(input, false);
  any.skip(&shown);
  Basket basket;
  if (!detail::decode_plain(input, basket)) return false;
  const std::string encoded = detail::encode_plain(basket);
  Basket second;
  expect(detail::decode_plain(encoded, second, true) && detail::encode_plain(second) == encoded);
  return true;
}

Inputs plain_value_seeds() {
  return {detail::encode_plain(
      Basket{"ann", -300, {true, 0.5, std::uint64_t{1} << 40}, {{"\xFF", Time()}}})};
}

template <class Part>
bool is_stable(Result<Part> (*decode)(std::string_view), std::string_view input) {
  const Result<Part> part = decode(input);
  if (!part) return false;
  const std::string encoded = delivery::encode(*part);
  expect(delivery::encode(decode(encoded).value()) == encoded);
  return true;
}

bool ledger(std::string_view input) {
  (void)delivery::InboxEntry::decode(input);
  return std::max({is_stable(delivery::decode_cursor, input),
                   is_stable(delivery::decode_lane, input),
                   is_stable(delivery::decode_settlement, input)});
}

Inputs ledger_seeds() {
  return {delivery::encode(delivery::Cursor{
              .position = 9, .destination = {"file", "out"}, .paused = true, .last_error = "no"}),
          delivery::encode(delivery::Lane{
              .tenant = "acme", .stream = "s", .version = 2, .attempts = 3, .error = "no"}),
          delivery::encode(delivery::Settlement{.first = 4, .skipped = true, .error = "no"})};
}

}  // namespace

Targets record_targets() {
  return {{"event-body", event_body, event_body_seeds},
          {"stream-record", stream_record, stream_record_seeds},
          {"tag-record", tag_record, tag_record_seeds},
          {"outbox-record", outbox_record, outbox_record_seeds},
          {"keys", keys, key_seeds},
          {"plain-value", plain_value, plain_value_seeds},
          {"ledger", ledger, ledger_seeds}};
}

}  // namespace stela::fuzz
