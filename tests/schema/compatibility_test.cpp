#include "operations/schemas.hpp"
#include "schemas.hpp"

namespace stela::testing {
namespace {

using schema::Change;

std::vector<Change> changes(const std::string& before, const std::string& after) {
  return compare_files(file_with(rooted(before)), file_with(rooted(after))).value();
}

std::string listed(const std::vector<Change>& all, bool (Change::*selects)() const) {
  std::string text;
  for (const Change& change : all) {
    if ((change.*selects)()) text += change.place + ": " + change.what + "\n";
  }
  return text;
}

struct Case {
  std::string before;
  std::string after;
  /// Empty if there is nothing to report.
  std::string report;
};

TEST_CASE("changes that leave old bytes as they read pass, with a word on old code") {
  const Case row = GENERATE(values<Case>({
      {"table T { a: int; }", "table T { a: int; b: string; c: long = 5; }", ""},
      {"table T { a: int; b: int; }", "table T { a: int (deprecated); b: int; }", ""},
      {"table T { a: int; }", "table T { old: int (deprecated); a: long; }", ""},
      {"table T { a: int (deprecated); }", "table T { b: int (deprecated); }", ""},
      {"table T { a: int (deprecated); }", "table T { a: int; }", ""},
      {"table T { a: int = 4; }", "table T { z: int = 4; }", ""},
      {"table T { a: int; b: long; }", "table T { b: long (id: 1); a: int (id: 0); }", ""},
      {"namespace a; table I {} table T { i: I; }", "namespace b; table I {} table T { i: I; }",
       ""},
      {"table T { a: int; }", "table U { b: int; } root_type U;", ""},
      {"table X { a: int; } table T {}", "table X { a: string; } table T {}", ""},
      {"table T { a: double = nan; t: T; }", "table T { a: double = nan; t: T; }", ""},
      {"struct S { a: int; } table T { s: S; }", "struct R { b: int; } table T { s: R; }", ""},
      {"enum E: byte { a, b } table T { e: E = b; }", "enum F: byte { a, c } table T { e: F = c; }",
       ""},
      {"enum E: byte { a } table T { e: E; }", "enum E: byte { a, b } table T { e: E; }",
       "E.b: added\n"},
      {"table A {} union U { A } table T { u: U; }",
       "table A {} table B {} union U { A, B } table T { u: U; }", "U.B: added\n"},
      {"table T { a: string (required); }", "table T { a: string (required, deprecated); }",
       "T.a: is no longer required\n"},
      {R"(table T {} file_identifier "ABCD";)", "table T {}",
       "file_identifier: changed from \"ABCD\" to \"\"\n"},
  }));
  CAPTURE(row.before, row.after);
  const auto found = changes(row.before, row.after);
  CHECK(listed(found, &Change::risks_old_bytes).empty());
  CHECK(listed(found, &Change::breaks_old_code) == row.report);
}

TEST_CASE("changes that would misread old bytes fail, naming the place") {
  const Case row = GENERATE(values<Case>({
      {"table T { a: int; b: int; }", "table T { a: int; }", "T.b: removed"},
      {"table T { a: int; b: int; }", "table T { b: int; }",
       "T.a: removed, and would be read as b"},
      {"table T { a: int; b: int; }", "table T { b: int; a: int; }",
       "T.a: moved from id 0 to id 1"},
      {"table T { a: int; }", "table T { n: int; a: int; }", "T.a: moved"},
      {"table T { a: int; }", "table T { a: uint; }", "T.a: the type changed from int to uint"},
      {"table T { a: [int]; }", "table T { a: [long]; }", "from [int] to [long]"},
      {"table T { a: int (deprecated); }", "table T { b: string; }", "T.a: the type changed"},
      {"table T { a: int (deprecated); }", "table T { b: int; }", "T.a: is deprecated, and would"},
      {"table T { a: int; }", "table T { x: int (deprecated); a: int; }", "T.a: moved"},
      {"table T { a: int; }", "table T { old: long (deprecated); a: long; }",
       "T.a: the type changed"},
      {"table T { a: int; }", "table T { old: int (deprecated); a: string (required); }",
       "T.a: added as required"},
      {"table T { a: int = 1; }", "table T { b: int = 2; }",
       "T.a: the default changed from 1 to 2"},
      {"table T { a: int; }", "table T { a: int = null; }", "from 0 to null"},
      {"table T { a: ulong; }", "table T { a: ulong = 18446744073709551615; }", "default"},
      {"table T { a: double = 1e-20; }", "table T { a: double = 2e-20; }", "default"},
      {"table T { a: string; }", "table T { a: string (required); }", "T.a: became required"},
      {"table T {}", "table T { a: string (required); }", "T.a: added as required"},
      {"table T { a: int; }", "table T { a: int (key); }", "T.a: became the key"},
      {"struct S { a: int; } table T { s: S; }", "struct S { a: int; b: int; } table T { s: S; }",
       "S.b: added to a struct"},
      {"struct S { a: int; b: int; } table T { s: S; }",
       "struct S { b: int; a: int; } table T { s: S; }", "S.a: moved"},
      {"struct S { a: int; } table T { s: [S]; }",
       "struct S (force_align: 8) { a: int; } table T { s: [S]; }", "S: the struct changed"},
      {"struct S { a: int; } table T { s: S; }", "table S { a: int; } table T { s: S; }", "T.s"},
      {"enum E: byte { a, b } table T { e: E; }", "enum E: byte { a } table T { e: E; }",
       "E.b: removed"},
      {"enum E: byte { a, b } table T { e: E; }", "enum E: byte { a, n, b } table T { e: E; }",
       "E.b: renumbered from 1 to 2"},
      {"enum E: byte { a } table T { e: E; }", "enum E: int { a } table T { e: E; }",
       "from E : byte to E : int"},
      {"table A {} table B {} union U { A, B } table T { u: U; }",
       "table A {} union U { A } table T { u: U; }", "U.B: removed"},
      {"table A {} table B {} union U { A, B } table T { u: [U]; }",
       "table A {} table B {} union U { B, A } table T { u: [U]; }", "U.A: renumbered"},
      {"table A { x: int; } union U { A } table T { u: U; }",
       "table A { x: float; } union U { A } table T { u: U; }", "A.x: the type changed"},
      {"namespace a; table T { x: int; }", "namespace b; table T { x: long; }", "a.T.x"},
      {"table T { x: int; } table U { y: string; }",
       "table T { x: int; } table U { y: string; } root_type U;", "T.x"},
      {"table T { x: int; } table U { y: int; }",
       "table T { x: int; } table U { y: int; } root_type U;", "T.x: would be read as U.y"},
      {R"(table T {} file_identifier "ABCD";)", R"(table T {} file_identifier "WXYZ";)",
       "file_identifier"},
      {"table T {}", R"(table T {} file_identifier "WXYZ";)", "file_identifier"},
      {R"(table I { x: int; } table T { n: [ubyte] (nested_flatbuffer: "I"); })",
       R"(table I { x: long; } table T { n: [ubyte] (nested_flatbuffer: "I"); })", "I.x"},
  }));
  CAPTURE(row.before, row.after);
  CHECK_THAT(listed(changes(row.before, row.after), &Change::risks_old_bytes),
             Contains(row.report));
}

TEST_CASE("declared events are matched by stored name and version") {
  const auto compared = [](const std::string& after) {
    const std::string attributes = "attribute stored_as; attribute version;";
    const auto before =
        file_with(attributes + R"(table A (stored_as: "A", version: 1) { x: int; })");
    return listed(compare_files(before, file_with(attributes + after)).value(),
                  &Change::risks_old_bytes);
  };
  const std::string second = R"(table A (stored_as: "A", version: 2) { x: string; })";
  CHECK(compared(second + R"(table Old (stored_as: "A", version: 1) { x: int; })").empty());
  CHECK_THAT(compared(second), Contains("no table is stored as A version 1"));
  CHECK_THAT(compared(R"(table A (stored_as: "A", version: 1) { x: string; })"), Contains("A.x"));
}

TEST_CASE("a type cannot take the place of another, however alike they are") {
  const std::string both = "table Dep { cents: long; } table Wd { cents: long; }";
  const auto [before, after] = GENERATE(table<std::string, std::string>({
      {"union U { x: Dep } table T { u: U; }", "union U { x: Wd } table T { u: U; }"},
      {"union U { Dep } table T { u: U; }", "union U { Wd } table T { u: U; }"},
      {"table T { a: Dep; b: Wd; }", "table T { a: Wd; b: Dep; }"},
      {"root_type Dep;", "root_type Wd;"},
  }));
  const std::string space = GENERATE("namespace a;", "namespace b;");
  CAPTURE(before, after, space);
  CHECK_THAT(listed(changes("namespace a;" + both + before, space + both + after),
                    &Change::risks_old_bytes),
             Contains("a.Dep: replaced by"));
}

std::string event_table(const std::string& name, const std::string& stored_as, int version,
                        const std::string& type = "int") {
  return "table " + name + " (stored_as: \"" + stored_as +
         "\", version: " + std::to_string(version) + ") { x: " + type + "; }";
}

std::string risks(const std::string& before, const std::string& after) {
  const std::string attributes = "attribute stored_as; attribute version;";
  return listed(
      compare_files(file_with(attributes + before), file_with(attributes + after)).value(),
      &Change::risks_old_bytes);
}

TEST_CASE("declared events cannot swap their stored names or the root type") {
  const std::string both = event_table("A", "A", 1) + event_table("B", "B", 1);
  CHECK_THAT(risks(both, event_table("A", "B", 1) + event_table("B", "A", 1)),
             Contains("A: replaced by B"));
  CHECK_THAT(risks(both + "root_type A;", both + "root_type B;"), Contains("A: replaced by B"));
}

TEST_CASE("a root type can pass its name to a new version") {
  const std::string before = GENERATE(std::string("table D { x: int; }"), event_table("D", "D", 1));
  const std::string root = GENERATE("root_type D;", "root_type DV1;", "");
  CHECK(risks(before + "root_type D;",
              event_table("DV1", "D", 1) + event_table("D", "D", 2, "long") + root)
            .empty());
}

TEST_CASE("a schema file that cannot be relied on is refused with the cause") {
  const auto problem = [](const std::string& text) -> std::string {
    try {
      layout_of("attribute stored_as; attribute version;" + text);
    } catch (const Exception& exception) {
      return exception.what();
    }
    return "none";
  };
  CHECK_THAT(problem("table T { a: nothing; }"), Contains("nothing"));
  CHECK_THAT(problem(R"(table T { a: string = "x"; })"),
             Contains("default", Catch::CaseSensitive::No));
  CHECK_THAT(problem(R"(table T (stored_as: "T") {})"), Contains("a version from 1 up"));
  CHECK_THAT(problem(std::string("table T {}\0table U {}", 21)), Contains("not UTF-8"));
  CHECK_THAT(
      problem(R"(table T (stored_as: "T", version: 1) {} table U (stored_as: "T", version: 1) {})"),
      Contains("stored as T version 1 too"));
}

}  // namespace
}  // namespace stela::testing
