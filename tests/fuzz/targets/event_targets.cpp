// Events from outside: CloudEvents, brokers' messages, notices and imported files.

#include <stela/cloudevents/cloudevents.hpp>
#include <stela/store/commit.hpp>

#include "base/event_content.hpp"
#include "cloudevents/message_encoder.hpp"
#include "fuzz/targets/target.hpp"
#include "operations/import/import.hpp"
#include "operations/import/records.hpp"
#include "removal/requests.hpp"
#include "transport/message_decoder.hpp"

namespace stela::fuzz {
namespace {

constexpr std::array bindings{http_binding, nats_binding, kafka_binding, amqp_binding};

const std::string sample =
    R"({"specversion":"1.0","id":"1","source":"urn:shop","type":"Placed","subject":"order-1",)"
    R"("time":"2024-01-31T09:30:00Z","tenant":"acme","stelatags":"a b","schemaversion":2,)"
    R"("late":true,"datacontenttype":"application/json","data":{"total":42}})";
const std::string binary_sample =
    R"({"specversion":"1.0","id":"2","source":"/a","type":"T","stream":"s","streamversion":"3",)"
    R"("position":"4","datacontenttype":"image/png","data_base64":"AAEC/w=="})";

bool can_be_stored(const IncomingEvent& incoming) {
  return Commit()
      .append(incoming.stream, Expect::any, incoming.event, incoming.context)
      .check()
      .has_value();
}

RecordedEvent as_stored(const IncomingEvent& incoming) {
  EventView base{.position = 1, .stream = incoming.stream, .version = 1};
  for (std::size_t field = 0; field < Context::fields.size(); ++field) {
    base.context.*ContextView::fields[field].member =
        incoming.context.*Context::fields[field].member;
  }
  return RecordedEvent(EventViewer().view(incoming.event, base));
}

std::string json_of(const EventView& event) {
  std::string json;
  write_cloudevent(json, event);
  return json;
}

void check_travels(const EventView& event, HeaderBinding binding, ContentMode mode) {
  MessageEncoder encoder(binding, mode);
  int arrivals = 0;
  MessageDecoder(binding).decode(encoder.encode(event), {}, [&](const Inbound& inbound) {
    const EventView& arrived = inbound.event;
    expect(inbound.error.empty() && arrived.id == event.id && arrived.source == event.source);
    expect(arrived.type == event.type && arrived.stream == event.stream);
    expect(arrived.time == event.time && arrived.data == event.data);
    expect(arrived.context.tenant == event.context.tenant);
    expect(std::ranges::equal(arrived.tags, event.tags));
    ++arrivals;
  });
  expect(arrivals == 1);
}

/// What is read can be stored, and then survives an export and each way of sending it.
bool cloudevents(std::string_view input) {
  static CloudEventReader reader;
  IncomingEvent incoming;
  if (!reader.read(input, incoming)) return false;
  expect(is_json(input));
  if (!can_be_stored(incoming)) return false;
  const RecordedEvent event = as_stored(incoming);
  const std::string exported = json_of(event);
  reader.read(exported, incoming).value();
  expect(json_of(as_stored(incoming)) == exported);
  const std::size_t choice = input.size() % (2 * bindings.size());
  check_travels(event, bindings[choice / 2],
                choice % 2 == 0 ? ContentMode::binary : ContentMode::structured);
  return true;
}

/// The parts are the content type, the body, and then each header's name and value.
bool message(std::string_view input) {
  const Inputs parts = parts_of(input, 2);
  std::vector<Header> headers;
  for (std::size_t at = 2; at + 1 < parts.size(); at += 2) {
    headers.push_back({parts[at], parts[at + 1]});
  }
  bool is_event = false;
  for (const HeaderBinding& binding : bindings) {
    const auto check = [&](const Inbound& inbound) {
      const EventView& event = inbound.event;
      is_event |= inbound.error.empty();
      expect(inbound.error.empty() || event.type == undecodable_type);
      // Or a consumer could not park it, nor a follower keep it.
      const Context context{.tenant = std::string(event.context.tenant)};
      Commit().append(event.stream, Expect::any, copy_of(event), context).check().value();
      expect(is_json(json_of(event)));
    };
    MessageDecoder(binding).decode({headers, parts[0], parts[1]}, {.topic = "orders"}, check);
  }
  return is_event;
}

Inputs message_seeds() {
  Inputs seeds{joined({std::string(structured_content_type), sample}),
               joined({std::string(batch_content_type), '[' + binary_sample + ",7]"})};
  IncomingEvent incoming{.stream = "order-1",
                         .event = full_event(),
                         .context = {.tenant = "acme", .principal = "Zoë"}};
  const RecordedEvent event = as_stored(incoming);
  for (const HeaderBinding& binding : bindings) {
    MessageEncoder encoder(binding, ContentMode::binary);
    encoder.name_sender("a-store", 2, 5);
    const WireMessage wire = encoder.encode(event);
    Inputs parts{std::string(wire.content_type), std::string(wire.body)};
    for (const Header& header : wire.headers) {
      parts.emplace_back(header.name);
      parts.emplace_back(header.value);
    }
    seeds.push_back(joined(parts));
  }
  return seeds;
}

bool erasure_notice(std::string_view input) {
  const auto versions = removal::versions_in_notice(input);
  if (!versions) return false;
  removal::Versions again;
  for (const Event& notice : removal::notices_of(*versions)) {
    const removal::Versions some = removal::versions_in_notice(notice.data).value();
    again.insert(again.end(), some.begin(), some.end());
  }
  expect(again == *versions);
  expect(std::ranges::is_sorted(*versions) && versions->at(0).first >= 1);
  return true;
}

/// A refusal names the file. Otherwise each record is the same when it is read again by its place.
bool check_import(const std::string& path, const ImportOptions& options) {
  if (const Result<Import> checked = Import::check(path, options); !checked) {
    expect(checked.error().message.starts_with(path));
    return false;
  }
  const Input input = Input::open(path, options.encoding).value();
  const auto in_order = open_records(input, options.fields).value();
  const auto by_place = open_records(input, options.fields).value();
  Record again;
  for (Record record; in_order->next(record).value();) {
    expect(options.fields.stream.empty() || is_json(record.event.data));
    by_place->read_at(record.offset, again).value();
    expect(again.stream == record.stream && again.event.data == record.event.data);
    expect(again.fingerprint == record.fingerprint);
  }
  return true;
}

bool import_csv(std::string_view input) {
  return check_import(scratch_file("in.csv", input),
                      {.fields = {.stream = "case", .type = "step", .time = "at"},
                       .encoding = input.ends_with('!') ? "windows-1252" : ""});
}

Inputs import_csv_seeds() {
  return {"case,step,at,note\n1,Opened,2024-01-31,\"a \"\"b\"\"\nc\"\n\n2,Closed,13/1/2024,\n",
          "\xEF\xBB\xBFTitle\r\nCase; STEP; at;\r\n1; \"x\"; 1706693400;\r\n",
          "case\tstep\tat\tnote\r1\tx\t2024-01-31\t\xE9!"};
}

bool import_json(std::string_view input) {
  return check_import(scratch_file("in.json", input),
                      {.fields = {.stream = "a.case", .type = "step", .id = "id"}});
}

Inputs import_json_seeds() {
  const std::string record = R"({"a": {"case": 1}, "step": "Opened", "id": "x", "n": [1.50]})";
  return {record + '\n' + record, "[\n" + record + ",\n" + record + "]"};
}

bool import_cloudevents(std::string_view input) {
  return check_import(scratch_file("in.json", input), {});
}

}  // namespace

Targets event_targets() {
  return {
      {"cloudevents", cloudevents, [] { return Inputs{sample, binary_sample}; }},
      {"message", message, message_seeds},
      {"erasure-notice", erasure_notice, [] { return Inputs{R"({"versions":[[1,2],[5,5]]})"}; }},
      {"import-csv", import_csv, import_csv_seeds},
      {"import-json", import_json, import_json_seeds},
      {"import-cloudevents", import_cloudevents,
       [] { return Inputs{sample + '\n' + binary_sample, '[' + sample + ']'}; }}};
}

}  // namespace stela::fuzz
