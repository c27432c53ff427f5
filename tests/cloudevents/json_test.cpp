#include <random>

#include <nlohmann/json.hpp>

#include "base/json_parser.hpp"
#include "base/json_writer.hpp"
#include "support/testing.hpp"

using namespace stela;
using namespace stela::testing;

TEST_CASE("the parser agrees with an independent one on damaged JSON") {
  const std::vector<std::string> samples{
      R"({"a":[1,-2.5,{"b":null}],"c":"x\n\u00e9\ud83d\ude00","d":{},"e":[true,false]})",
      R"({"plain": {"k": "v", "n": [[0], []]}, "é": 10})",
      "[1e1]",
      R"("text")",
      "0",
      "null"};
  const std::string_view letters = "{}[]\",:\\ \n01-.etu\xff";
  std::mt19937 random(1);
  JsonParser parser;
  for (int round = 0; round < 60'000; ++round) {
    std::string json = samples[random() % samples.size()];
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % (json.size() + 1);
      const std::size_t removed = random() % 3;
      json.replace(at, removed, random() % 2, letters[random() % letters.size()]);
    }
    const bool valid = nlohmann::json::accept(json);
    if (parser.check(json).has_value() != valid) FAIL(json);
    if (parser.members(json, 3).has_value() != (valid && nlohmann::json::parse(json).is_object())) {
      FAIL(json);
    }
  }
}

TEST_CASE("an unclosed array is refused, whatever was parsed before it") {
  JsonParser parser;
  for (const char* before : {"[1,2,3]", "[[[]]]", "[11,[2]]"}) {
    for (const char* unclosed : {"[", "[1", "[[", "[[1"}) {
      REQUIRE(parser.check(before));
      CHECK_FALSE(parser.check(unclosed));
    }
  }
}

TEST_CASE("members keep their text as written") {
  JsonParser parser;
  const auto members =
      parser.members(R"({"n": 123456789012345678901234567890 , "o": {"s": "a\tb"} })", 2).value();
  REQUIRE(members.size() == 3);
  CHECK(members[0].json == "123456789012345678901234567890");
  CHECK(members[1].json == R"({"s": "a\tb"})");
  CHECK(members[1].descendants == 1);
  CHECK(members[2].text == "a\tb");
}

TEST_CASE("nesting is allowed up to its limit") {
  const auto nested = [](std::size_t n) { return std::string(n, '[') + std::string(n, ']'); };
  JsonParser parser;
  CHECK(parser.check(nested(256)));
  CHECK(code_of(parser.check(nested(257))) == ErrorCode::limit_exceeded);
  CHECK(code_of(parser.check(nested(1'000'000))) == ErrorCode::limit_exceeded);
}

TEST_CASE("every byte is escaped properly at every place of a string") {
  for (const std::size_t size : {1, 7, 8, 9, 17, 1022, 1023, 3000}) {
    for (const std::size_t at : {std::size_t{0}, size / 2, size - 1}) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(size, 'x');
        text[at] = static_cast<char>(byte);
        std::string json;
        JsonWriter(json).string(text);
        if (byte >= 0x80) text.replace(at, 1, "\uFFFD");
        if (nlohmann::json::parse(json) != text) FAIL(json);
      }
    }
  }
}
