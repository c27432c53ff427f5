#include "base/time_text.hpp"
#include "operations/importing.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

namespace {

/// The times that the cells give, joined by spaces, or else the error.
std::string times_of(const Texts& cells, const std::string& zone = "",
                     const std::string& format = "") {
  std::string csv = "case;step;at\n";
  for (const std::string& cell : cells) csv += "1;a;" + cell + "\n";
  ImportOptions options = by_fields("at");
  options.timezone = zone;
  options.time_format = format;
  const Importing importing;
  std::string shown = message_of(importing.import("a.csv", csv, options));
  for (const EventView& event : events_of(importing.store)) {
    shown += (shown.empty() ? "" : " ") + TimeText(event.time).str();
  }
  return shown;
}

}  // namespace

TEST_CASE("everyday spellings and epoch numbers give the same time") {
  CHECK(times_of({GENERATE("2024-01-31T15:30:00Z", "2024-01-31 15:30", "2024/1/31 15:30:00 UTC",
                           "2024-01-31T21:00:00+05:30", "2024-01-31 10:30:00 -0500",
                           "2024-01-31 16:30:00+01", "31.01.2024 15:30", "1/31/2024 3:30 PM",
                           "1706715000", "1706715000000", "1706715000000000", "1706715000000000000",
                           "1.706715e9")}) == "2024-01-31T15:30:00Z");
}

TEST_CASE("times keep their nanoseconds") {
  CHECK(times_of({GENERATE("1706715000.123456789", "1706715000123.456789", "1706715000123456789",
                           "2024-01-31 15:30:00,1234567891")}) == "2024-01-31T15:30:00.123456789Z");
  CHECK(times_of({"-0.5", "0", "2024-01-31"}) ==
        "1969-12-31T23:59:59.500Z 1970-01-01T00:00:00Z 2024-01-31T00:00:00Z");
}

TEST_CASE("a time zone applies only where no offset is written") {
  CHECK(times_of({"2024-01-31 12:00", "2024-07-31 12:00", "2024-07-31 12:00Z"}, "Europe/Rome") ==
        "2024-01-31T11:00:00Z 2024-07-31T10:00:00Z 2024-07-31T12:00:00Z");
  CHECK(times_of({"2024-01-31 12:00"}, "-03:30") == "2024-01-31T15:30:00Z");
  CHECK_THAT(times_of({"2024-01-31"}, "Mars/Base"), Contains("time zone"));
}

TEST_CASE("the whole file tells day from month") {
  CHECK(times_of({"03/04/2024", "13/04/2024"}) == "2024-04-03T00:00:00Z 2024-04-13T00:00:00Z");
  CHECK(times_of({"03/04/2024", "04/13/2024"}) == "2024-03-04T00:00:00Z 2024-04-13T00:00:00Z");
  CHECK_THAT(times_of({"04/04/2024", "03/04/2024"}),
             Contains("line 3") && Contains("--time-format"));
  CHECK_THAT(times_of({"13/04/2024", "04/13/2024"}), Contains("line 3") && Contains("other way"));
  CHECK(times_of({"03/04/2024"}, "", "%m/%d/%Y") == "2024-03-04T00:00:00Z");
}

TEST_CASE("the formats that errors suggest work") {
  CHECK(times_of({"20240131"}, "", "%Y%m%d") == "2024-01-31T00:00:00Z");
  CHECK(times_of({"45322"}, "", "%s") == "1970-01-01T12:35:22Z");
  CHECK(times_of({"3 Jan 2024 9:30"}, "+01:00", "%d %b %Y %H:%M") == "2024-01-03T08:30:00Z");
}

TEST_CASE("a doubtful time is refused, not guessed") {
  CHECK_THAT(times_of({GENERATE("", "soon", "2023-02-29", "2024-01-31 24:00", "2300-01-01", "1e99",
                                "20240131", "20240131153000", "45322.5", "31/01/24")}),
             Contains("a.csv, line 2: the"));
  CHECK_THAT(times_of({"infinite-future"}, "", "%Y"), Contains("1678 to 2261"));
}

TEST_CASE("an operator's time may be an age") {
  const Time now = seconds_after_epoch(1'000'000);
  CHECK(*parse_time("2h", now) == seconds_after_epoch(1'000'000 - 7200));
  CHECK(*parse_time("1.5d", now) == seconds_after_epoch(1'000'000 - 129'600));
  CHECK(*parse_time("1970-01-02", now) == seconds_after_epoch(86'400));
  for (const char* bad : {"", "5", "0", "-2h", "inf", "999999d", "01/02/2024"}) {
    CHECK(code_of(parse_time(bad, now)) == ErrorCode::bad_input);
  }
}
