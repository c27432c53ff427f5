// JSON, times, URLs and the configuration. Nothing here connects to what an input names.

#include <absl/time/time.h>
#include <nlohmann/json.hpp>

#include <stela/operations/config.hpp>
#include <stela/transport/url.hpp>

#include "base/json_parser.hpp"
#include "base/json_writer.hpp"
#include "base/percent.hpp"
#include "base/time_text.hpp"
#include "fuzz/targets/target.hpp"
#include "operations/import/time_reader.hpp"
#include "transport/url.hpp"

namespace stela::fuzz {
namespace {

using Json = nlohmann::json;

/// Nothing where nlohmann departs from RFC 8259 or has a limit of its own.
std::optional<bool> second_opinion(std::string_view text) {
  if (text.starts_with('\xEF') || text.find('\0') != std::string_view::npos) return std::nullopt;
  try {
    return !Json::parse(text).is_discarded();
  } catch (const Json::out_of_range&) {
    return std::nullopt;
  } catch (const Json::parse_error&) {
    return false;
  }
}

bool json(std::string_view input) {
  static JsonParser parser;
  std::string quoted;
  JsonWriter(quoted).string(input);
  expect((Json::parse(quoted).get<std::string>() == input) == is_utf8(input));

  const Result<void> checked = parser.check(input);
  if (!checked && checked.error().code == ErrorCode::limit_exceeded) return false;
  const std::optional<bool> is_valid = second_opinion(input);
  if (!is_valid) return false;
  expect(checked.has_value() == *is_valid);
  const auto members = parser.members(input, 3);
  if (!checked) {
    expect(!members);
    return false;
  }
  const Json value = Json::parse(input);
  std::string minified;
  minify_json(input, minified);
  expect(Json::parse(minified) == value && members.has_value() == value.is_object());
  for (const JsonMember& member : members.value_or({})) {
    const Json inner = Json::parse(member.json);
    expect(inner.is_string() == (member.kind == JsonKind::string));
    expect(!inner.is_string() || inner.get<std::string>() == member.text);
  }
  return true;
}

Inputs json_seeds() {
  return {R"({"a": [1, -0.5e+3, true, null], "b\n": {"c": "\u00e9\ud83d\ude00", "d": {}}})",
          " 123456789012345678901234567890 "};
}

void check_spelling(Time time) { expect(parse_rfc3339(TimeText(time).view()).value() == time); }

bool times(std::string_view input) {
  const Time now{std::chrono::seconds(1'700'000'000)};
  const Result<Time> typed = parse_time(input, now);
  if (typed) check_spelling(*typed);
  if (const Result<Time> strict = parse_rfc3339(input)) {
    expect(typed.value() == *strict);
    absl::Time other;
    const bool is_leap_second = input.substr(17, 2) == "60";
    expect(absl::ParseTime(absl::RFC3339_full, std::string(input), &other, nullptr));
    expect(is_leap_second || absl::ToUnixNanos(other) == strict->time_since_epoch().count());
  }
  const auto duration = parse_duration(input);
  expect(!duration || (duration->count() >= 0 && (!typed || *typed <= now)));
  return typed || duration;
}

Inputs time_seeds() {
  return {"2024-01-31T09:30:00.123456789+01:00",
          "2261-12-31T23:59:59Z",
          "1678-01-01T00:00:00Z",
          "2024/1/31 9:30 PM",
          "now",
          "1h30m",
          "7d",
          "50ms"};
}

/// The parts are a time, and its format if it has one.
bool import_times(std::string_view input) {
  const Inputs parts = parts_of(input, 2);
  auto reader = TimeReader::create({.timezone = "Europe/Rome", .time_format = parts[1]});
  if (!reader) return false;
  const Result<Time> time = reader->read(parts[0], 0);
  if (!time) return false;
  check_spelling(*time);
  expect(reader->read(parts[0], 0).value() == *time);
  return true;
}

Inputs import_time_seeds() {
  return {"31.01.2024 02:30",
          "1/31/2024",
          "1706693400.25",
          "1706693400000000000",
          joined({"31 Jan 2024 09:30:01.5 +0100", "%d %b %Y %H:%M:%E*S %z"}),
          joined({"1706693400", "%s"})};
}

/// It takes a URL apart as the brokers do, and stands for no destination.
Result<std::shared_ptr<Transport>> parse_only(std::string_view text) {
  Url url = STELA_TRY(Url::parse(text));
  struct {
    ContentMode mode{};
    Credentials credentials;
    Tls tls;
    Timeouts timeouts;
  } options;
  std::uint16_t batch = 0;
  STELA_TRY(url.take_common(options));
  STELA_TRY(url.take("batch", batch));
  STELA_TRY(url.check_all_taken());
  return std::make_shared<MemoryTransport>();
}

/// A password that the input cannot hold.
std::string secret_for(std::string_view input) {
  return "s3cr" + std::to_string(std::hash<std::string_view>()(input));
}

bool url(std::string_view input) {
  std::string encoded;
  append_percent_encoded(encoded, input, [](unsigned char byte) { return byte < '0'; });
  std::string decoded;
  append_percent_decoded(decoded, encoded);
  expect(decoded == input);

  // Whatever a password holds and whatever follows it, no error shows it.
  const std::string secret = secret_for(input);
  const Inputs parts = parts_of(input, 2);
  const auto guarded = parse_only("x://user:" + secret + parts[1] + "@host/" + parts[0]);
  expect(guarded || guarded.error().message.find(secret) == std::string::npos);

  const Result<Url> parsed = Url::parse(input);
  if (!parsed) return false;
  for (const Endpoint& endpoint : parsed->endpoints) {
    const Endpoint again = parse_endpoints(endpoint.str()).value().at(0);
    expect(again.host == endpoint.host && again.port == endpoint.port);
  }
  return parse_only(input).has_value();
}

Inputs url_seeds() {
  return {"kafka://ann:p%40ss@one.invalid:9092,[::1]:9093/orders?mode=binary&timeout=5s",
          "https://two.invalid/a%20b?batch=10&tls=true&verify=false&password_env=NAME"};
}

/// What the makers of a transport and of a source say of a URL. Neither is opened.
struct Makers {
  bool accept = false;
  std::string words{};

  explicit Makers(const std::string& text) {
    const auto transport = transport_for(text, all_url_schemes());
    const auto source = source_for(text, Membership::group("g"), all_url_schemes());
    accept = transport || source;
    words = transport ? (*transport)->destination().topic : transport.error().message;
    words += source ? (*source)->origin().topic : source.error().message;
  }
};

bool broker_url(std::string_view input) {
  const Inputs parts = parts_of(input, 2);
  const std::string& text = parts[0];
  if (const std::size_t slashes = text.find("://"); slashes != std::string::npos) {
    const std::string secret = secret_for(input);
    const std::string userinfo = "user:" + secret + parts[1] + '@';
    // Elsewhere, it would be a part of a path or a value.
    const bool follows_scheme = text.find_first_of(":/") == slashes;
    const Makers guarded(std::string(text).insert(slashes + 3, userinfo));
    expect(!follows_scheme || guarded.words.find(secret) == std::string::npos);
  }
  return Makers(text).accept;
}

Inputs broker_url_seeds() {
  Inputs seeds{
      "file:events.jsonl",
      "kafka://one.invalid:9092,two.invalid/orders?compression.type=lz4&ssl.key.password_env=A",
      "nats://one.invalid/orders?create_stream=ORDERS&pipeline=true&token_env=A&domain=hub",
      "amqp://one.invalid/sales?exchange=orders&routing_key=a&allow_unroutable=true&heartbeat=5s",
      "amqps://one.invalid?exchange=a&bindings=a.*,b&queue_type=quorum&max_unacknowledged=9",
      "http://one.invalid/hook?key=1#batch=10&concurrency=2&curl.useragent=a&timeout=1s",
      "https://one.invalid:8443/in#certificate_file=a&key_file=b&max_body_bytes=9&token_env=A"};
  std::erase_if(seeds, [](const std::string& seed) {
    return std::ranges::none_of(
        all_url_schemes(), [&](const UrlScheme& built) { return seed.starts_with(built.prefix); });
  });
  for (std::string& seed : seeds) seed = joined({seed, "%2Fpassword"});
  return seeds;
}

bool configuration(std::string_view input) {
  if (input.find("${") != std::string_view::npos) return false;  // it would read the environment
  const std::string path = scratch_file("stela.toml", input);
  const Result<Config> config = Config::load(path, {{"test:", "test://HOST", parse_only}});
  if (!config) {
    expect(config.error().message.starts_with(path));
    return false;
  }
  for (const Config::RelayEntry& relay : config->relays) {
    const RetryPolicy& retry = relay.options.retry;
    expect(relay.transport && retry.max_attempts > 0 && retry.first_delay.count() >= 0);
  }
  return true;
}

Inputs configuration_seeds() {
  return {R"([store]
memory_budget = "512MiB"
durability = "buffered"

[relays.orders]
to = "test://one.invalid/orders?batch=5"
prefixes = ["order-"]
retry = { max_attempts = 5, first_delay = "200ms" }

[relays."audit trail"]
to = 'test://two.invalid'
start = 2024-01-31T09:30:00Z
types = "Cancelled"
)"};
}

}  // namespace

Targets text_targets() {
  return {{"json", json, json_seeds},
          {"times", times, time_seeds},
          {"import-times", import_times, import_time_seeds},
          {"url", url, url_seeds},
          {"broker-url", broker_url, broker_url_seeds},
          {"configuration", configuration, configuration_seeds}};
}

}  // namespace stela::fuzz
