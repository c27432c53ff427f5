#include <filesystem>

#include "cli.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;

struct Schemas : Cli {
  std::string copy = folder / "copy";

  std::string file(const std::string& name, const std::string& fields) const {
    write_file(folder / name, "table Order { " + fields + " } root_type Order;");
    return folder / name;
  }

  Finished add(const std::string& store, const std::string& fields,
               const char* version = "1") const {
    return run({"schema", "add", store, file("order.fbs", fields), "--type", "Placed",
                "--schema-version", version});
  }

  /// Two revisions, with an event of each in a stream of its own.
  void fill() const {
    REQUIRE(add(db, "total: long;").status == 0);
    output_of({"append", db, "a", "Placed", R"({"total": 1})"});
    REQUIRE(add(db, "total: long; note: string;").status == 0);
    output_of({"append", db, "b", "Placed", R"({"note": "hi", "total": 9007199254740993})"});
  }
};

Texts payloads_in(const std::string& path) {
  return payloads(events_of(Store::open(path, {.mode = OpenMode::read_only}).value()));
}

TEST_CASE_METHOD(Schemas, "schema check follows includes, and exits 1 only for old bytes") {
  const auto release = [&](const std::string& name, const std::string& values) {
    std::filesystem::create_directory(folder / name);
    write_file(folder / (name + "/kind.fbs"), "enum Kind : byte { " + values + " }");
    write_file(folder / (name + "/order.fbs"),
               "\xEF\xBB\xBFinclude \"kind.fbs\";\r\ntable Order { kind: Kind; } root_type Order;");
    return folder / (name + "/order.fbs");
  };
  const std::string before = release("old", "a");
  const std::string after = release("new", "a, b");
  CHECK(output_of({"schema", "check", before, after}) ==
        "New code reads old bytes.\nOld code cannot read all new bytes:\n  Kind.b: added\n");
  const Finished back = run({"schema", "check", after, before, "--json"});
  CHECK(back.status == 1);
  const Json report = json_lines(back.out).at(0);
  CHECK(report["compatible"] == false);
  CHECK(report["old_code_reads_new_bytes"] == true);
  CHECK(report["changes"][0]["place"] == "Kind.b");
  CHECK(run({"schema", "check", before, folder / "missing.fbs"}).status == 2);
  CHECK(run({"schema", "check", before, file("bad.fbs", "oops")}).status == 2);
}

TEST_CASE_METHOD(Schemas, "schemas are added, listed and shown") {
  CHECK(add(db, "oops").status == 2);
  CHECK_FALSE(std::filesystem::exists(db));
  fill();
  const Finished refused = add(db, "total: int; note: string;");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("Order.total"));
  CHECK(json_of({"schema", "list", db}).at(0)["revisions"] == 2);
  write_file(folder / "shown.fbs", output_of({"schema", "show", db, "Placed"}));
  CHECK(json_of({"schema", "add", db, folder / "shown.fbs", "--type", "Placed"}).at(0)["outcome"] ==
        "unchanged");
  CHECK(run({"schema", "show", db, "Other"}).status == 2);
}

TEST_CASE_METHOD(Schemas, "a registered type is appended, read and published as JSON") {
  fill();
  const Json second = Json::parse(R"({"note": "hi", "total": 9007199254740993})");
  CHECK(json_of({"read", db, "b"}).at(0)["data"] == second);
  CHECK_THAT(output_of({"read", db, "a"}), Contains(R"({"total":1})"));
  const auto sent = [&](const char* format) {
    return json_of({"relay", db, "--to", "-", "--drain", "--name", format, "--payloads", format})
        .at(1);
  };
  CHECK(sent("stored").contains("data_base64"));
  CHECK(sent("json")["data"] == second);

  const Finished misspelt = run({"append", db, "a", "Placed", R"({"totl": 1})"});
  CHECK(misspelt.status == 2);
  CHECK_THAT(misspelt.err, Contains("totl"));
  CHECK(run({"append", db, "a", "Placed", "bytes", "--content-type", "application/x-flatbuffers"})
            .status == 2);
  REQUIRE(add(db, "total: string;", "2").status == 0);
  CHECK_THAT(run({"append", db, "a", "Placed", "{}"}).err, Contains("--schema-version"));
  output_of({"append", db, "a", "Placed", R"({"total": "1"})", "--schema-version", "2"});
  CHECK(payloads_in(db).size() == 3);
}

TEST_CASE_METHOD(Schemas, "read piped into import copies bytes and schemas") {
  fill();
  // Bytes that no conversion from JSON would give, and bytes that fit no schema.
  Event odd{.type = "Placed",
            .data = payloads_in(db)[0] + "trailing",
            .content_type = "application/x-flatbuffers",
            .schema_version = 1};
  Event broken = odd;
  broken.data = "broken";
  Store::open(db)->append("c", 0, {broken, odd}).value();

  const std::string whole = output_of({"read", db, "--json"});
  const std::size_t first = GENERATE(0, 1, 2);
  const Texts all = payloads_in(db);
  output_of({"import", copy, "-"},
            first == 0 ? whole : output_of({"read", db, first == 1 ? "b" : "c", "--json"}));
  CHECK(payloads_in(copy) ==
        Texts(all.begin() + static_cast<int>(first), first == 1 ? all.begin() + 2 : all.end()));
  CHECK(json_of({"schema", "list", copy}) == json_of({"schema", "list", db}));
  if (first == 0) CHECK(output_of({"read", copy, "--json"}) == whole);
  output_of({"import", copy, "-"}, whole);
  CHECK(payloads_in(copy).size() == all.size());
}

TEST_CASE_METHOD(Schemas, "an import refuses edited data and clashing schemas") {
  fill();
  Json line = json_of({"read", db, "b"}).at(0);
  REQUIRE(add(copy, "total: string;").status == 0);
  CHECK(run({"import", copy, "-"}, line.dump()).status == 1);
  CHECK(payloads_in(copy).empty());

  // Its members are in another order now, which is no edit.
  output_of({"import", folder / "respelled", "-"}, line.dump());
  line["data"]["note"] = "edited";
  CHECK_THAT(run({"import", folder / "edited", "-"}, line.dump()).err, Contains("steladata"));
  line["stelaschema"] = "bm9uc2Vuc2U=";
  CHECK_THAT(run({"import", folder / "edited", "-"}, line.dump()).err, Contains("stelaschema"));
}

TEST_CASE_METHOD(Schemas, "an included event keeps the identifier of its own file") {
  write_file(folder / "inc.fbs", R"(attribute "stored_as"; attribute "version";
      table I (stored_as: "I", version: 1) { x: int; } file_identifier "IIII"; root_type I;)");
  write_file(folder / "plain.fbs", R"(include "inc.fbs";)");
  write_file(folder / "marked.fbs", R"(include "inc.fbs"; file_identifier "MMMM";)");
  output_of({"schema", "add", db, folder / "inc.fbs"});
  CHECK(json_of({"schema", "add", db, folder / "plain.fbs"}).at(0)["outcome"] == "unchanged");
  CHECK(run({"schema", "check", folder / "plain.fbs", folder / "marked.fbs"}).status == 0);
}

TEST_CASE_METHOD(Schemas, "schema add does not take another declared type for a rename") {
  const auto add_with = [&](const std::string& type) {
    write_file(folder / "e.fbs", "enum Color: byte { red } enum Size: byte { big } table E { x: " +
                                     type + "; } root_type E;");
    return run({"schema", "add", db, folder / "e.fbs", "--type", "E"});
  };
  REQUIRE(add_with("Color").status == 0);
  CHECK_THAT(add_with("Size").err, Contains("would be read as Size.big"));
}

TEST_CASE_METHOD(Schemas, "data without its schemas is checked by the store's, or refused") {
  fill();
  Json line = json_of({"read", db, "b"}).at(0);
  line.erase("stelaschema");
  CHECK_THAT(run({"import", copy, "-"}, line.dump()).err, Contains("cannot be checked"));
  REQUIRE(add(copy, "total: long; note: string;").status == 0);
  Json edited = line;
  edited["data"]["note"] = "edited";
  CHECK_THAT(run({"import", copy, "-"}, edited.dump()).err, Contains("does not say"));
  CHECK(payloads_in(copy).empty());
  output_of({"import", copy, "-"}, line.dump());
  CHECK(payloads_in(copy) == Texts{payloads_in(db)[1]});
}

}  // namespace
}  // namespace stela::testing
