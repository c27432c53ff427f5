#include <cmath>
#include <random>

#include <fmt/core.h>

#include "base/event_content.hpp"
#include "base/json_parser.hpp"
#include "common_events.hpp"
#include "everything_events.hpp"
#include "schema/schema_text.hpp"
#include "schemas.hpp"

namespace stela::testing {
namespace {

using common::Colour;
using common::Point;
using shop::Everything;

const schema::Layout& everything() {
  static const auto layout = schema::decode_schema(EventTraits<Everything>::type.schema).value();
  return layout;
}

Event full_event() {
  const std::array<Point, 2> corners{Point(1, 2), Point(3, 4)};
  const std::array<Colour, 2> colours{Colour::black, Colour::green};
  return event<Everything>(
      {.flag = false,
       .big = INT64_MIN,
       .exact = 1.2e-15,
       .maybe = 0,
       .class_ = "a \"b\"\n",
       .perks = shop::Perks::gift | shop::Perks::insured,
       .box = shop::Box(corners, colours),
       .address = {{.city = "Torino"}},
       .bytes = {0, 255},
       .flags = {true, false},
       .reals = {std::nan(""), HUGE_VAL, -HUGE_VAL, -0.0, 1e22, 123456789012345683968.0},
       .colours = {Colour::black},
       .words = {"é", "\xFF"},
       .points = {Point(0.5, 0.25)},
       .ranks = {shop::Rank(2), shop::Rank(-1)},
       .lines = {{.sku = "b"}, {.sku = "a", .colour = Colour::red}},
       .payment = Fields<shop::Card>{.number = "42"},
       .refunds = {Point(7, 8), std::monostate(), "gift"},
       .sealed = {{.number = "1"}},
       .tree = {{.next = {{.children = {{}}}}}}});
}

constexpr std::string_view full_json =
    R"({"flag":false,"tiny":-3,"big":-9223372036854775808,"huge":18446744073709551615,"ratio":0.1,)"
    R"("exact":1.2e-15,"maybe":0,"class":"a \"b\"\n","colour":"green","perks":"gift insured",)"
    R"("box":{"corners":[{"x":1.0,"y":2.0},{"x":3.0,"y":4.0}],"colours":["black","green"]},)"
    R"("address":{"city":"Torino"},"bytes":[0,255],"flags":[true,false],)"
    R"("reals":["NaN","Infinity","-Infinity",-0.0,1e+22,123456789012345683968.0],)"
    R"("colours":["black"],"words":["é",{"base64":"/w=="}],"points":[{"x":0.5,"y":0.25}],)"
    R"("ranks":[{"score":-1},{"score":2}],)"
    R"("lines":[{"sku":"a","colour":"red"},{"sku":"b","colour":"green"}],)"
    R"("payment_type":"Card","payment":{"number":"42","colour":"red"},)"
    R"("refunds_type":["Place","NONE","Voucher"],"refunds":[{"x":7.0,"y":8.0},null,"gift"],)"
    R"("sealed":{"number":"1","colour":"red"},)"
    R"("tree":{"next":{"children":[{"children":[]}]},"children":[]}})";

std::string again(std::string_view json) {
  return json_of(everything(), from_json(everything(), json).value()).value();
}

TEST_CASE("every kind of field is shown as JSON, and can be appended again") {
  CHECK(json_of(everything(), full_event().data).value() == full_json);
  CHECK(again(full_json) == full_json);
  CHECK(again("{}") == R"({"flag":true,"tiny":-3,"big":0,"huge":18446744073709551615,"ratio":0.1,)"
                       R"("exact":0.0,"maybe":null,"colour":"green","perks":""})");
  CHECK_THAT(again(R"({"old":0,"exact":-0.0})"), Contains(R"("exact":-0.0,"maybe":null,"old":0)"));
  CHECK_THAT(again(R"({"lines":[{"sku":"b"},{"sku":"a"}]})"), Contains(R"([{"sku":"a")"));
}

TEST_CASE("generated code reads both writers' bytes at any address") {
  const Event written = GENERATE(
      full_event(), codec<Everything>().from_json(full_json).value(),
      codec<Everything>()
          .from_json(fmt::format("{},\"old\":1}}", full_json.substr(0, full_json.size() - 1)))
          .value());
  for (std::size_t shift = 0; shift < 16; ++shift) {
    const std::string bytes =
        std::string(shift, ' ') + written.data + std::string(shift * 500, ' ');
    const EventView view{.type = written.type,
                         .data = std::string_view(bytes).substr(shift),
                         .content_type = written.content_type,
                         .schema_version = 7};
    const auto visited = Events<Everything>::visit(view, [](const Everything& read) {
      CHECK(reinterpret_cast<std::uintptr_t>(read.box()) % 16 == 0);
      CHECK(read.box()->corners()->Get(1)->y() == 4);
      CHECK(read.lines()->LookupByKey("a")->colour() == Colour::red);
      CHECK(read.payment_as_Card()->number()->str() == "42");
      CHECK(read.sealed_nested_root()->number()->str() == "1");
    });
    REQUIRE(visited);
  }
}

TEST_CASE("an unknown value is found wherever it lies") {
  const auto unknown = static_cast<Colour>(9);
  const std::array<Point, 2> corners{};
  const std::array<Colour, 2> colours{Colour::red, unknown};
  const auto check = [](const Fields<Everything>& fields, const std::string& place) {
    const Event written = event<Everything>(fields);
    const auto visited = Events<Everything>::visit(EventViewer().view(written, {}), [](auto&) {});
    CHECK_THAT(message_of(visited), Contains("): " + place + ": this program's"));
  };
  check({.colour = unknown}, "colour");
  check({.perks = static_cast<shop::Perks>(5)}, "perks");
  check({.box = shop::Box(corners, colours)}, "box.colours[1]");
  check({.colours = {Colour::black, unknown}}, "colours[1]");
  check({.lines = {{.sku = "a", .colour = unknown}}}, "lines[0].colour");
  check({.payment = Fields<shop::Card>{.colour = unknown}}, "payment.colour");
  check({.refunds = {"gift", Fields<shop::Card>{.colour = unknown}}}, "refunds[1].colour");
  check({.sealed = {{.colour = unknown}}}, "sealed.colour");
}

TEST_CASE("floats survive JSON bit for bit") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    // Rounding this one's digits to a double first gives another float.
    const auto ratio = std::bit_cast<float>(round == 0 ? 0x15AE43FDU : std::uint32_t(random()));
    const auto exact = std::bit_cast<double>(random());
    if (std::isnan(ratio) || std::isnan(exact)) continue;
    const std::string json =
        json_of(everything(), event<Everything>({.ratio = ratio, .exact = exact}).data).value();
    const std::string bytes = from_json(everything(), json).value();
    REQUIRE(shop::GetEverything(bytes.data())->ratio() == ratio);
    REQUIRE(shop::GetEverything(bytes.data())->exact() == exact);
  }
}

TEST_CASE("a real can be written as an integer of any size") {
  const schema::Layout layout = layout_of("table T { s: string; d: double; n: ulong; }");
  const std::string bytes =
      from_json(
          layout,
          R"({"s":"\"100000000000000000000","d":100000000000000000000,"n":18446744073709551615})")
          .value();
  CHECK(json_of(layout, bytes).value() ==
        R"({"s":"\"100000000000000000000","d":1e+20,"n":18446744073709551615})");
}

TEST_CASE("a default of -0.0 keeps its sign") {
  const schema::Layout layout = layout_of("table T { d: double = -0.0; }");
  CHECK(json_of(layout, from_json(layout, "{}").value()).value() == R"({"d":-0.0})");
  CHECK(file_with(to_fbs(layout)).layout_of("").value() == layout);
}

TEST_CASE("JSON that the schema has no place for is refused by its path") {
  const auto [json, reason] = GENERATE(table<std::string, std::string>({
      {R"({"adress":{}})", R"(shop.Everything has no field "adress"; it has flag, tiny)"},
      {R"({"lines":[{"sku":"a","color":1}]})", R"(lines[0]: shop.Line has no field "color")"},
      {R"({"big":1,"big":2})", "given twice"},
      {R"({"tiny":128})", "tiny: expected an integer from -128 to 127, but found 128"},
      {R"({"huge":-1})", "huge: expected an integer from 0"},
      {R"({"big":1.5})", "but found 1.5"},
      {R"({"big":"1"})", R"(but found "1")"},
      {R"({"big":123456789012345678901234567890})", "big: expected an integer"},
      {R"({"exact":1e999})", "64 bits"},
      {R"({"lines":[{"sku":"b","colour":9},{"sku":"a"}]})", "lines[0].colour"},
      {R"({"ranks":[{"score":2},{"score":"1"}]})", "ranks[1]"},
      {R"({"ratio":1e39})", "range of a float"},
      {R"({"colour":"blue"})", R"(no value "blue"; it has black, red, green)"},
      {R"({"colours":[9]})", "colours[0]: common.Colour has no value 9"},
      {R"({"perks":4})", "no value 4"},
      {R"({"address":{}})", R"(address: the field "city" is required)"},
      {R"({"points":[{"x":1}]})", R"("y" is required)"},
      {R"({"box":{"corners":[],"colours":[]}})", "box.corners: expected 2 elements"},
      {R"({"payment":{}})", "payment_type"},
      {R"({"payment_type":"Card"})", "needs a value"},
      {R"({"refunds_type":["Voucher"],"refunds":[]})", "0 values for 1 types"},
      {"[]", "expected an object"},
      {"{", "invalid JSON"},
  }));
  const auto built = from_json(everything(), json);
  CHECK(code_of(built) == ErrorCode::bad_input);
  CHECK_THAT(message_of(built), Contains(reason));
}

TEST_CASE("depth and size are bounded") {
  std::string deep = "{}";
  for (int level = 0; level < 70; ++level) deep = fmt::format(R"({{"next":{}}})", deep);
  CHECK_THAT(message_of(from_json(everything(), "{\"tree\":" + deep + "}")), Contains("deeper"));

  // Each table holds the one before it twice.
  const auto doubling = [](int levels) {
    flatbuffers::FlatBufferBuilder builder;
    auto previous = builder.CreateString(std::string(1 << 16, 'x')).Union();
    for (int level = 0; level < levels; ++level) {
      const auto start = builder.StartTable();
      builder.AddOffset(level == 0 ? 8 : 4, previous);
      if (level != 0) builder.AddOffset(6, previous);
      previous = builder.EndTable(start);
    }
    builder.Finish(previous);
    return json_of(layout_of("table T { a: T; b: T; s: string; }"),
                   {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()});
  };
  CHECK(doubling(3));
  CHECK_THAT(message_of(doubling(50)), Contains("limit of 67108864 bytes"));
  CHECK_THAT(message_of(doubling(70)), Contains("deeper"));
}

std::string damaged(std::string bytes, std::mt19937& random) {
  for (auto count = random() % 3 + 1; count > 0; --count) {
    bytes[random() % bytes.size()] =
        static_cast<char>(random() % 2 == 0 ? random() : random() % 20);
  }
  return bytes;
}

TEST_CASE("damaged payloads and schemas give valid JSON or an error") {
  std::mt19937 random(1);
  const std::string payload = full_event().data;
  JsonParser parser;
  int errors = 0;
  const auto render = [&](const schema::Layout& layout, const std::string& bytes) {
    std::string out = " ";
    if (to_json(layout, bytes, out)) {
      REQUIRE(parser.check(out));
    } else {
      REQUIRE(out == " ");
      ++errors;
    }
  };
  for (int round = 0; round < 3000; ++round) render(everything(), damaged(payload, random));
  CHECK(errors > 300);

  int usable = 0;
  for (int round = 0; round < 1500; ++round) {
    const auto layout =
        schema::decode_schema(damaged(std::string(EventTraits<Everything>::type.schema), random));
    if (!layout) continue;
    ++usable;
    render(*layout, payload);
    if (const auto built = from_json(*layout, full_json)) render(*layout, *built);
  }
  CHECK(usable > 100);
}

TEST_CASE("a layout survives as a binary schema and as text") {
  CHECK(schema::decode_schema(encode_schema(everything())).value() == everything());
  CHECK(layout_of(to_fbs(everything())) == everything());
}

TEST_CASE("a required table cannot be left out") {
  CHECK_THROWS_WITH(event<shop::Shipped>(), "shop.Shipped.to is required");
}

}  // namespace
}  // namespace stela::testing
