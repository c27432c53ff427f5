#include "schema/registry.hpp"

#include <future>

#include <stela/schema/schema.hpp>

#include "schema/catalog.hpp"
#include "schemas.hpp"

namespace stela::testing {
namespace {

using schema::History;
using schema::Registered;

schema::Layout with(const std::string& fields) { return layout_of("table T {" + fields + "}"); }

History history_of(const Texts& revisions) {
  History history{"T", 1};
  for (const std::string& fields : revisions) history.admit(with(fields)).value();
  return history;
}

struct Registry {
  TempFolder folder;
  Store store = open_store(folder);

  Result<Registered> add(const std::string& fields, std::uint32_t version = 1) const {
    const std::vector<schema::Registration> one{{"T", version, with(fields)}};
    const auto outcomes = register_layouts(store, one);
    if (!outcomes) return outcomes.error();
    return outcomes->front();
  }

  std::vector<History> stored() const { return schema::stored_histories(store).value(); }
};

TEST_CASE_METHOD(Registry, "an unchanged schema writes nothing, whatever else its file holds") {
  CHECK(add("a: int;").value() == Registered::added);
  store.close().value();
  store = open_store(folder, {.mode = OpenMode::read_only});
  CHECK(add("a: int; } table Other { b: int;").value() == Registered::unchanged);
  CHECK(code_of(add("a: int; b: int;")) == ErrorCode::read_only);
}

TEST_CASE_METHOD(Registry, "an earlier release can check its schema against a read-only store") {
  add("a: int;").value();
  add("a: int; b: int;").value();
  store = open_store(folder, {.mode = OpenMode::read_only});
  CHECK(add("a: int;"));
  CHECK(code_of(add("a: long;")) == ErrorCode::incompatible);
}

TEST_CASE_METHOD(Registry, "an incompatible schema is refused with all that came with it") {
  add("a: int;").value();
  const auto before = stored();
  const std::vector<schema::Registration> both{{"U", 1, with("")}, {"T", 1, with("a: long;")}};
  const auto refused = register_layouts(store, both);
  CHECK(code_of(refused) == ErrorCode::incompatible);
  CHECK_THAT(message_of(refused), Contains("T.a: the type changed") && Contains("new version"));
  CHECK(stored() == before);
  CHECK(add("a: long;", 2).value() == Registered::added);
}

TEST_CASE_METHOD(Registry, "steps that are each compatible cannot add up to a misreading") {
  add("a: int; b: int;").value();
  add("c: int; b: int;").value();
  CHECK_THAT(message_of(add("c: int; a: int;")), Contains("revision 1") && Contains("T.a: moved"));
}

TEST_CASE_METHOD(Registry, "after a rollback, the abandoned revision's fields stay taken") {
  add("a: int;").value();
  CHECK(add("a: int; tip: int;").value() == Registered::revised);
  CHECK(add("a: int;").value() == Registered::rolled_back);
  CHECK(add("a: int;").value() == Registered::unchanged);
  CHECK_THAT(message_of(add("a: int; tax: int;")), Contains("T.tip") && Contains("rolled back"));
  CHECK(code_of(add("b: int;")) == ErrorCode::incompatible);
  CHECK(add("b: int; tip: int (deprecated); tax: int;").value() == Registered::revised);
}

TEST_CASE_METHOD(Registry, "after a rollback, the members of abandoned types stay taken") {
  const std::string tip = "a: int; extra: Tip; } table Tip { tip: int;";
  add("a: int;").value();
  add(tip).value();
  add("a: int;").value();
  CHECK_THAT(message_of(add("a: int; extra: Fee; } table Fee { fee: int;")),
             Contains("Tip.tip") && Contains("rolled back"));
  CHECK(add(tip + "fee: int;").value() == Registered::revised);
}

TEST_CASE_METHOD(Registry, "an event without a version is not told to register a schema") {
  store.append("s", Expect::any, EventType{"T", 0}.event("bytes")).value();
  CHECK_THAT(message_of(schema::Catalog(store).as_json(events_of(store).back())),
             Contains("without a version"));
}

TEST_CASE("only a store that shares a revision can rename") {
  const std::string tip = "cents: int; tip: int;";
  const std::string fee = "cents: int; fee: int;";
  CHECK_THAT(message_of(history_of({tip}).merge(history_of({fee}))),
             Contains("T.tip") && Contains("shares no revision"));
  CHECK(history_of({tip}).merge(history_of({tip, fee})));
}

TEST_CASE("bytes that can be shown may still fail verification") {
  const schema::Layout wide = layout_of("enum E: byte { a, b } table T { e: E; s: string; }");
  const schema::Layout narrow = layout_of("enum E: byte { a } table T { e: E; s: string; }");
  std::string bytes = from_json(wide, R"({"e":"b","s":"text"})").value();
  CHECK(verify(wide, bytes));
  CHECK_THAT(message_of(verify(narrow, bytes)), Contains("no value 1"));
  std::string shifted = bytes;
  shifted.insert(4, 1, '\0');
  ++shifted[0];
  CHECK(json_of(wide, shifted));
  CHECK_THAT(message_of(verify(wide, shifted)), Contains("not aligned"));
  bytes[bytes.find("text") + 4] = '!';
  CHECK(json_of(wide, bytes));
  CHECK_THAT(message_of(verify(wide, bytes)), Contains("terminator"));
}

TEST_CASE_METHOD(Registry, "of two threads with clashing schemas, one wins") {
  for (std::uint32_t version = 1; version <= 20; ++version) {
    const auto start = [&](const char* fields) {
      return std::async(std::launch::async,
                        [&, one = std::vector<schema::Registration>{{"T", version, with(fields)}}] {
                          return register_layouts(store, one).has_value();
                        });
    };
    auto first = start("a: int;");
    auto second = start("a: string;");
    REQUIRE(first.get() != second.get());
  }
}

TEST_CASE_METHOD(Registry, "the newest revision shows all bytes, even one registered meanwhile") {
  schema::Catalog catalog(store);
  const auto shown = [&](const std::string& fields, std::string_view json) {
    add(fields).value();
    store.append("s", Expect::any, EventType{"T", 1}.event(from_json(with(fields), json).value()))
        .value();
    return std::string(catalog.as_json(events_of(store).back()).value().data);
  };
  CHECK(shown("a: int;", R"({"a":1})") == R"({"a":1})");
  CHECK(shown("a: int; b: int;", R"({"a":2,"b":3})") == R"({"a":2,"b":3})");
  CHECK(shown("a: int;", R"({"a":4})") == R"({"a":4,"b":0})");
  CHECK(catalog.as_json(events_of(store)[1]).value().data == R"({"a":2,"b":3})");
}

TEST_CASE_METHOD(Registry, "a malformed stored schema is damage") {
  store.commit(Commit().put("stela.schemas", "T", "nonsense, and long enough")).value();
  CHECK(code_of(schema::stored_histories(store)) == ErrorCode::damaged);
}

TEST_CASE("a version takes no more than its limit of revisions") {
  History full{"T", 1, std::vector(1000, with("a: int;"))};
  CHECK_THAT(message_of(full.admit(with("a: int; b: int;"))), Contains("limit of 1000 revisions"));
}

TEST_CASE("merging in a revision from before a rename keeps the newer names") {
  const std::string older = "a: int;";
  const std::string shared = "b: int;";
  const std::string latest = "b: int; c: int;";
  History ours = history_of({shared});
  REQUIRE(ours.merge(history_of({older, shared})));
  CHECK(ours == history_of({older, shared}));

  ours = history_of({shared, latest});
  REQUIRE(ours.merge(history_of({older, shared})));
  CHECK(ours.newest() == with(latest));
  CHECK(ours.revisions.size() == 3);

  ours = history_of({"z: int;", shared});
  REQUIRE(ours.merge(history_of({"z: int;", older, shared})));
  CHECK(ours == history_of({"z: int;", older, shared}));

  ours = history_of({older});
  REQUIRE(ours.merge(history_of({older, shared})));
  CHECK(ours.newest() == with(shared));
}

TEST_CASE("histories merge if one revision reads the bytes of both") {
  const std::string first = "a: int;";
  const std::string second = "a: int; b: int;";
  History ours = history_of({first});
  REQUIRE(ours.merge(history_of({first, second})));
  CHECK(ours.newest() == with(second));
  CHECK(ours.current == 0);

  ours = history_of({second});
  REQUIRE(ours.merge(history_of({first})));
  CHECK(ours.revisions == history_of({first, second}).revisions);
  CHECK(ours.current == 1);

  CHECK(code_of(history_of({first}).merge(history_of({"a: long;"}))) == ErrorCode::incompatible);
  CHECK(code_of(history_of({first, second}).merge(history_of({first, "a: int; c: int;"}))) ==
        ErrorCode::incompatible);
  CHECK(code_of(History{"T", 1}.merge({"T", 1, {with(second), with(first)}})) ==
        ErrorCode::incompatible);
}

}  // namespace
}  // namespace stela::testing
