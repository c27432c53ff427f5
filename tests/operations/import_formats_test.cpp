#include "operations/importing.hpp"

using namespace stela;
using namespace stela::testing;
using namespace std::string_literals;
using Catch::Contains;

TEST_CASE_METHOD(Importing, "CSV cells stay the strings that were typed") {
  import("a.csv",
         "case,step,note\n"
         "007,open, 1.50 \n"
         "007,edit,\"a,\"\"b\"\"\r\nc\"\n"
         " 8 ,close,5\" disk\\\n"
         "8,end,")
      .value();
  CHECK(payloads(events_in(store, "007")) ==
        Texts{R"({"case":"007","step":"open","note":" 1.50 "})",
              R"({"case":"007","step":"edit","note":"a,\"b\"\r\nc"})"});
  CHECK(payloads(events_in(store, "8")) ==
        Texts{R"({"case":" 8 ","step":"close","note":"5\" disk\\"})",
              R"({"case":"8","step":"end","note":""})"});
}

TEST_CASE_METHOD(Importing, "a CSV file as people save it gives the events of a clean one") {
  const std::string saved = GENERATE(
      as<std::string>(), "case;step;note\n1;a;é\n2;b;y z\n", "case\tstep\tnote\n1\ta\té\n2\tb\ty z",
      "\xEF\xBB\xBF\"case\",\"step\",\"note\"\r\n\"1\",\"a\",\"é\"\r\n\"2\",\"b\",\"y z\"\r\n",
      "case,step,note\r1,a,é\r2,b,y z\r", "\ncase,step,note\n\n1,a,é\n   \n2,b,y z\n,,\n",
      "\"Report, by case\nsep=;\n;;\ncase;step;note\n1;a;é\n2;b;y z\n",
      "CASE,Step ,note\n1,a,é\n2,b,y z\n", "case, step, note\n1, a, é\n2, b, \"y z\"\n",
      "case,step,note,\n1,a,é,\n2,b,y z\n");
  CHECK(import("a.CSV", saved)->imported == 2);
  CHECK(payloads(events_of(store)) ==
        Texts{R"({"case":"1","step":"a","note":"é"})", R"({"case":"2","step":"b","note":"y z"})"});
  CHECK(import("a.csv", "case,step,note\n1,a,é\n2,b,y z\n")->already_stored == 2);
}

TEST_CASE_METHOD(Importing, "a header's letter case is ignored beyond ASCII") {
  import("a.csv", "ДЕЛО,ÉTAPE\n1,a\n", {.fields = {.stream = "дело", .type = "étape"}}).value();
  CHECK(payloads(events_of(store)) == Texts{R"({"дело":"1","étape":"a"})"});
}

TEST_CASE_METHOD(Importing, "text in another encoding needs its name") {
  const auto [encoding, text] = GENERATE(table<std::string, std::string>({
      {"windows-1252", "case,step\n\x80,a\n"},
      {"utf-16",
       "\xFF\xFE"
       "c\0a\0s\0e\0,\0s\0t\0e\0p\0\n\0\xAC\x20,\0a\0"s},
  }));
  ImportOptions options = by_fields();
  CHECK_THAT(message_of(import("a.csv", text, options)), Contains("--encoding"));
  options.encoding = "ascii";
  CHECK_THAT(message_of(import("a.csv", text, options)), Contains("not in ascii"));
  options.encoding = encoding;
  import("a.csv", text, options).value();
  CHECK(events_in(store, "€").size() == 1);
}

TEST_CASE_METHOD(Importing, "JSON gives the same events in each layout") {
  const std::string first = R"({"case":123456789012345678901234567890,"step":"a","n":1.10})";
  const std::string second = R"({"case":"]\"}","step":"b"})";
  const std::string saved = GENERATE_COPY(
      "\xEF\xBB\xBF" + first + "\r\n\r\n" + second, "[" + first + "," + second + "]",
      "[\n " + first + ",\n {\n \"case\": \"]\\\"}\",\n \"step\": \"b\"\n }\n]\n", first + second);
  CHECK(import("export", saved)->imported == 2);
  CHECK(payloads(events_of(store)) == Texts{first, second});
  CHECK(events_in(store, "123456789012345678901234567890").size() == 1);
  CHECK(import("export", first + "\n" + second + "\n")->already_stored == 2);
}

TEST_CASE_METHOD(Importing, "a field is a dotted path") {
  import("a.jsonl", R"({"b":{"c":"decoy"},"a":{"x":{"c":1},"b":{"c":"deep"}},"t.y":"dotted"})",
         {.fields = {.stream = "a.b.c", .type = "t.y"}})
      .value();
  CHECK(events_in(store, "deep").at(0).type == "dotted");
}

TEST_CASE_METHOD(Importing,
                 "a bad record is named by file, line and cause, and nothing is stored") {
  const std::string good = "{\"case\":1,\"step\":\"a\"}";
  const auto [name, text, message] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"a.csv", "case,step\n\"1\",a\n2\n", "line 3: the header has 2 columns, but this row has 1"},
      {"a.csv", "case,step,n\r\n1,a,\"\r\n\"\r\n2,b,c,d\r\n", "line 4: the header has 3 columns"},
      {"a.csv", "case,step\n1,a\n2,\"b\n3,c\n", "line 3: the quote that opens cell 2"},
      {"a.csv", "case,step\n1,a\n\"2\"x,b\n", "line 3: cell 1 goes on after its closing quote"},
      {"a.csv", "case,step\n1,a\n,b\n", R"(line 3: the column "case" is empty)"},
      {"a.csv", "case,step\n1,a\ncase,step\n", "line 3: the row repeats the header"},
      {"a.csv", "case,step\n1,a\n2,\x1b\n", "line 3: the type has the control character"},
      {"a.csv", "case,step\n1,a\n" + std::string(1025, 'x') + ",b", "line 3: the stream"},
      {"a.csv", "Title\ncase;stop\n1;a\n", R"(line 2: there is no column "step"; the columns are)"},
      {"a.csv", "case,step,step\n1,a,b\n", R"(line 1: two columns are named "step")"},
      {"a.jsonl", good + "\n{\"case\":\n" + good, "line 2: invalid JSON"},
      {"a.jsonl", good + "\n{\"n\":NaN}", R"(line 2: invalid JSON: "NaN" is not a value)"},
      {"a.jsonl", good + "\n[1]", "line 2: expected a JSON object, but found an array"},
      {"a.jsonl", good + "\n{\"case\":1}", R"(line 2: the field "step" is missing)"},
      {"a.jsonl", good + "\n{\"case\":null}", R"(line 2: the field "case" is null)"},
      {"a.jsonl", good + "\n{\"case\":1,\"case\":2}", R"(line 2: the field "case" is given twice)"},
      {"a.json", "[" + good + "\n" + good + "]", "line 2: invalid JSON: a comma"},
      {"a.json", "[" + good + ",\n]", "line 2: invalid JSON: a comma follows"},
      {"a.json", "[" + good + ",\n" + good, "line 2: invalid JSON: the file ends"},
  }));
  CHECK_THAT(message_of(import(name, text)), Contains(name + ", " + message));
  CHECK(store.position() == Position(0));
}

TEST_CASE_METHOD(Importing, "a payload past the limit is refused") {
  const auto result = import("a.csv", "case,step,n\n1,a,\n1,a," + std::string(16 << 20, 'x'));
  CHECK(code_of(result) == ErrorCode::limit_exceeded);
  CHECK(store.position() == Position(0));
}

TEST_CASE_METHOD(Importing, "input without records imports nothing") {
  CHECK(import("a", GENERATE("", " \n", "[]", "case,step\n"))->imported == 0);
}
