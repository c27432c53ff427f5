#include <filesystem>
#include <map>

#include "cli/cli.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

TEST_CASE_METHOD(Cli, "a help desk's log is imported, relayed and replayed") {
  const auto csv = public_data("helpdesk.csv");
  if (!csv) return;
  const Texts import{"import", db,           *csv,     "--stream",         "CaseID",
                     "--type", "ActivityID", "--time", "CompleteTimestamp"};
  CHECK(output_of(import) == "Imported 13,710 events.\n");
  output_of({"relay", db, "--to", "file:" + folder / "out.jsonl", "--drain"});

  const std::vector<Json> events = json_lines(read_file(folder / "out.jsonl"));
  std::string rows = "CaseID,ActivityID,CompleteTimestamp\n";
  Texts from_june;
  for (const Json& event : events) {
    const std::string time = event["time"];
    rows += event["stream"].get<std::string>() + ',' + event["type"].get<std::string>() + ',' +
            time.substr(0, 10) + ' ' + time.substr(11, 8) + '\n';
    if (time >= "2012-06-01") from_june.push_back(event["id"]);
  }
  std::string original = read_file(*csv);
  std::erase(original, '\r');
  CHECK((rows == original));
  CHECK(each(json_of({"replay", db, "--to", "-", "--since", "2012-06-01"}), "id") == from_june);

  CHECK(json_of(import).at(0)["skipped"] == 13'710);
  const Json status = json_of({"status", db}).at(0);
  CHECK(status["position"] == 13'710);
  CHECK(status["streams"] == 3804);
  CHECK(status["relays"][0]["pending"] == 0);
}

TEST_CASE_METHOD(Cli, "nested JSON records become payloads") {
  const auto [name, stream, type, time, first_time] =
      GENERATE(table<std::string, std::string, std::string, std::string, std::string>({
          {"usgs-earthquakes.jsonl", "properties.net", "properties.type", "properties.time",
           "2018-02-07T01:26:13.840Z"},
          {"debezium-products.jsonl", "source.table", "op", "ts_ms", "2020-05-13T07:40:06.100Z"},
      }));
  const auto file = public_data(name);
  if (!file) return;
  output_of({"import", db, *file, "--stream", stream, "--type", type, "--time", time});
  const std::vector<Json> events = json_of({"read", db});
  CHECK(events.at(0)["time"] == first_time);
  std::vector<Json> data;
  data.reserve(events.size());
  for (const Json& event : events) data.push_back(event["data"]);
  const std::string text = read_file(*file);
  CHECK((data == json_lines(text.ends_with('\n') ? text : text + '\n')));
}

TEST_CASE_METHOD(Cli, "the valid CloudEvents cases read back the same") {
  const auto cases = public_data("cloudevents/valid");
  if (!cases) return;
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(*cases)) {
    INFO(file.path());
    const std::string store = db + std::to_string(++count);
    output_of({"import", store, file.path()});
    const Json given = Json::parse(read_file(file.path()));
    auto expected = given.is_array() ? given.get<std::vector<Json>>() : std::vector{given};
    expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
    std::vector<Json> events = json_of({"read", store});
    REQUIRE(events.size() == expected.size());
    for (std::size_t index = 0; index < events.size(); ++index) {
      Json wanted = Json::object();
      wanted.merge_patch(expected[index]);  // drops the nulls
      // Every case spells this one instant.
      if (wanted.contains("time")) wanted["time"] = "2018-04-05T17:31:00Z";
      for (const char* added : {"time", "subject", "stream", "streamversion", "position"}) {
        if (!wanted.contains(added)) events[index].erase(added);
      }
      CHECK(events[index] == wanted);
    }
  }
  CHECK(count == 15);
}

TEST_CASE_METHOD(Cli, "the invalid CloudEvents cases are refused with the reason") {
  const auto cases = public_data("cloudevents/invalid");
  if (!cases) return;
  const std::map<std::string, std::string> reasons{
      {"InvalidCloudEvent", R"("id" is missing)"},
      {"NonObject", "expected a JSON object"},
      {"SpecVersion", "specversion"},
      {"Both", "both data and data_base64"},
      {"Extension", "the attribute"},
      {"EmptyDataContentType", R"("datacontenttype" is empty)"},
      {"Rfc2046", "media type"},
      {"DataSchema", "dataschema"},
      {"Id.", R"("id")"},
      {"Source", R"("source")"},
      {"Subject", R"("subject" is empty)"},
      {"NoType", R"("type" is missing)"},
      {"EmptyType", R"("type" is empty)"},
      {"Time", "RFC 3339"}};
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(*cases)) {
    const Finished finished = run({"import", db, file.path()});
    CHECK(finished.status == 2);
    for (const auto& [part, reason] : reasons) {
      if (file.path().filename().string().find(part) == std::string::npos) continue;
      CHECK_THAT(finished.err, Contains(reason));
      ++count;
    }
  }
  CHECK(count == 28);
  CHECK_FALSE(std::filesystem::exists(db));
}
