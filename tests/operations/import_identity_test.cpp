#include "operations/importing.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

TEST_CASE_METHOD(Importing, "importing a file again adds only what is new") {
  CHECK(import("a.csv", "case,step\n1,a\n1,a\n")->imported == 2);
  const ImportSummary grown = import("a.csv", "case,step\n1,a\n1,a\n1,a\n").value();
  CHECK(grown.imported == 1);
  CHECK(grown.already_stored == 2);
  CHECK(import("b.csv", "case,step\n1,a\n")->imported == 1);
  // A record's id covers all before it, so what follows a change is new.
  CHECK(import("a.csv", "case,step\n1,a\n1,b\n1,a\n")->imported == 2);
}

TEST_CASE_METHOD(Importing, "derived ids sort in the file's order, and never change") {
  std::string csv = "case,step\n";
  for (int row = 0; row < 2000; ++row) csv += "1,a\n";
  import("a.csv", csv).value();
  import("a.jsonl", R"({"case":1,"step":"a"})").value();
  Texts ids;
  for (const EventView& event : events_of(store)) ids.push_back(event.id.str());
  CHECK(std::is_sorted(ids.begin(), ids.end() - 1));
  CHECK(ids.front() == "022ea-0000001-4yfw1a2kvwd8");
  CHECK(ids.back() == "ax3a2-0000001-adwajmrjyywc");
}

TEST_CASE_METHOD(Importing, "other columns' order and letter case do not make records new") {
  import("a.csv", "case,step,note\n1,a,x\n").value();
  CHECK(import("a.csv", "NOTE,STEP,CASE\nx,a,1\n")->already_stored == 1);
}

TEST_CASE_METHOD(Importing, "a file imported with other fields clashes") {
  import("a.csv", "case,step\n1,a\n").value();
  CHECK_THAT(message_of(import("a.csv", "case,step\n1,a\n", {.fields = {"step", "case"}})),
             Contains("with other fields"));
}

TEST_CASE_METHOD(Importing, "one identity with the same content is one event") {
  import("a.csv", "id,case,step\nx,1,a\n", by_fields("", "id")).value();
  const ImportSummary summary =
      import("b.csv", "id,case,step\ny,1,b\nx,1,a\ny,1,b\nz,1,c\n", by_fields("", "id")).value();
  CHECK(summary.imported == 2);
  CHECK(summary.already_stored == 1);
  CHECK(summary.duplicates == 1);
  CHECK(store.version("1").value() == Version(3));
}

TEST_CASE_METHOD(Importing, "stored records are recognised in any order") {
  const auto import_ids = [&](std::string_view ids, const std::string& tenant = "") {
    std::string csv = "id,case,step\n";
    for (const char id : ids) csv += fmt::format("{},1,a\n", id);
    ImportOptions options = by_fields("", "id");
    options.tenant = tenant;
    return import("a.csv", csv, options)->imported;
  };
  CHECK(import_ids("abcdefg") == 7);
  CHECK(import_ids("h", "acme") == 1);
  CHECK(import_ids("abcXdefgh") == 2);
  CHECK(import_ids("hXgcdYba") == 1);
}

TEST_CASE_METHOD(Importing, "one identity with other content stores nothing") {
  import("a.csv", "id,case,step,n\nx,1,a,1\n", by_fields("", "id")).value();
  std::string csv = "id,case,step,n\n";
  // Enough for several pieces to lie before the clash.
  for (int row = 0; row < 3000; ++row) csv += fmt::format("{},1,a,{:1000}\n", row, 0);
  const auto [last, message] = GENERATE(table<std::string, std::string>({
      {"x,1,a,2", "at position 1, with other content"},
      {"x,2,a,1", R"(at position 1, in the stream "1")"},
      {"5,1,a,1", "on line 7, with other content"},
  }));
  const auto result = import("b.csv", csv + last, by_fields("", "id"));
  CHECK(code_of(result) == ErrorCode::id_reused);
  CHECK_THAT(message_of(result), Contains("line 3002") && Contains(message));
  CHECK(store.position() == Position(1));
}

TEST_CASE_METHOD(Importing, "identity includes the source and the tenant") {
  const auto event = [](std::string_view members) {
    return fmt::format(R"({{"specversion":"1.0","id":"1","type":"t",{}}})"
                       "\n",
                       members);
  };
  const std::string own = event(R"("source":"a","tenant":"acme")");
  CHECK(import("a", event(R"("source":"a")") + event(R"("source":"b")") + own, {})->imported == 3);
  CHECK(import("a", event(R"("source":"a")") + own, {.tenant = "acme"})->skipped() == 2);
  CHECK_THAT(message_of(import("a", own, {.tenant = "other"})), Contains("--tenant"));
}

TEST_CASE_METHOD(Importing, "a stopped import keeps a prefix, and the next one completes it") {
  std::string csv = "case,step,n\n";
  for (int row = 1; row <= 6000; ++row) csv += fmt::format("{},a,{:1000}\n", row, 0);
  const auto stopped = import("a.csv", csv, by_fields(),
                              [](std::string_view, double fraction) { return fraction < 0.5; });
  const std::uint64_t stored = store.position().value;
  REQUIRE((stored > 0 && stored < 6000));
  CHECK_THAT(message_of(stopped), Contains(fmt::format("the first {} of 6000", stored)));
  CHECK(import("a.csv", csv)->imported == 6000 - stored);
  CHECK(std::ranges::all_of(events_of(store), [](const EventView& event) {
    return event.stream == std::to_string(event.position.value);
  }));
}
