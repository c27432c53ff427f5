// Schemas as text and as they are stored, and payloads to and from JSON.

#include "fuzz/targets/target.hpp"
#include "schema/binary_schema.hpp"
#include "schema/history.hpp"
#include "schema/json.hpp"
#include "schema/schema_file.hpp"
#include "schema/schema_text.hpp"

namespace stela::fuzz {
namespace {

using schema::Layout;

const std::string sample_schema = R"(namespace shop;
enum Colour : byte { black = -1, red, green }
enum Perks : ushort (bit_flags) { gift, insured = 9 }
struct Point { x: float; y: [short:2]; }
table Line { sku: string (key); colour: Colour = green; }
union Payment { Line, Place: Point, Voucher: string }
table Order {
  flag: bool = true; huge: ulong = 18446744073709551615; exact: double; maybe: int = null;
  old: int (deprecated); name: string (required); perks: Perks; at: Point; bytes: [ubyte];
  words: [string]; points: [Point]; lines: [Line]; payment: Payment; refunds: [Payment];
  sealed: [ubyte] (nested_flatbuffer: "Line"); next: Order;
}
root_type Order;
file_identifier "SHOP";
)";

const std::string sample_json =
    R"({"flag":false,"huge":7,"exact":"NaN","maybe":-1,"name":{"base64":"/w=="},)"
    R"("perks":"gift insured","at":{"x":0.1,"y":[1,2]},"bytes":[0,255],"words":["a"],)"
    R"("points":[{"x":1e9,"y":[3,4]}],"lines":[{"sku":"b"},{"sku":"a","colour":"black"}],)"
    R"("payment_type":"Voucher","payment":"v","refunds_type":["Place","NONE"],)"
    R"("refunds":[{"x":2,"y":[5,6]},null],"sealed":{"sku":"c"},"next":{"name":"n"}})";

Result<Layout> layout_in(std::string_view text) {
  const auto file = schema::SchemaFile::read(scratch_file("in.fbs", text));
  return file ? file->layout_of("") : file.error();
}

const Layout& sample_layout() {
  static const Layout layout = layout_in(sample_schema).value();
  return layout;
}

std::string sample_payload() { return schema::from_json(sample_layout(), sample_json).value(); }

/// What `from_json` makes is sound, and its JSON is settled after one round.
bool check_json(const Layout& layout, std::string_view json) {
  const Result<std::string> payload = schema::from_json(layout, json);
  if (!payload) return false;
  schema::verify(layout, *payload).value();
  std::string shown;
  schema::to_json(layout, *payload, shown).value();
  std::string again;
  schema::to_json(layout, schema::from_json(layout, shown).value(), again).value();
  expect(again == shown);
  return true;
}

bool check_payload(const Layout& layout, std::string_view payload) {
  const bool is_sound = schema::verify(layout, payload).has_value();
  std::string json;
  const bool is_shown = schema::to_json(layout, payload, json).has_value();
  expect(is_shown ? is_json(json) : json.empty());
  if (is_shown) check_json(layout, json);
  return is_sound && is_shown;
}

void check_layout(const Layout& layout) {
  static const std::string payload = sample_payload();
  expect(schema::decode_schema(schema::encode_schema(layout)).value() == layout);
  expect(schema::compare(layout, layout).empty());
  (void)schema::compare(sample_layout(), layout);
  (void)schema::to_fbs(layout);
  check_payload(layout, payload);
  check_json(layout, sample_json);
}

bool schema_text(std::string_view input) {
  if (input.find("include") != std::string_view::npos) return false;  // it would read other files
  const Result<Layout> layout = layout_in(input);
  if (layout) check_layout(*layout);
  return layout.has_value();
}

bool stored_schema(std::string_view input) {
  const Result<schema::History> history = schema::History::decode(input);
  if (!history) return false;
  expect(schema::History::decode(history->encode()).value() == *history);
  check_layout(history->newest());
  schema::History ours{.type = "Order", .version = 1, .revisions = {sample_layout()}};
  if (ours.merge(*history)) expect(ours.revisions.at(ours.current) == sample_layout());
  return true;
}

Inputs stored_schema_seeds() {
  const Layout first = layout_in("table T { a: int; } root_type T;").value();
  const Layout second = layout_in("table T { a: int; b: [T]; } root_type T;").value();
  return {schema::History{"Order", 1, {sample_layout()}}.encode(),
          schema::History{"T", 2, {first, second}}.encode()};
}

}  // namespace

Targets schema_targets() {
  return {{"schema-text", schema_text, [] { return Inputs{sample_schema}; }},
          {"stored-schema", stored_schema, stored_schema_seeds},
          {"payload-to-json",
           [](std::string_view input) { return check_payload(sample_layout(), input); },
           [] { return Inputs{sample_payload()}; }},
          {"payload-from-json",
           [](std::string_view input) { return check_json(sample_layout(), input); },
           [] { return Inputs{sample_json}; }}};
}

}  // namespace stela::fuzz
