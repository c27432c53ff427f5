#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include <stela/base/result.hpp>
#include <stela/base/types.hpp>

// What the options of Kafka, NATS, RabbitMQ and HTTP have in common.
namespace stela {

/// How a CloudEvent is laid out in a message. Sources read both.
enum class ContentMode : std::uint8_t {
  structured,  ///< The body is the whole event as JSON.
  binary,      ///< The body is the payload, and the attributes are headers, hence all strings.
};

/// A password, token or key. It is read when it is needed, and never logged, shown or stored.
class Secret {
 public:
  /// None.
  Secret() = default;

  static Secret from_env(std::string variable) { return {Origin::variable, std::move(variable)}; }
  /// The file's text, less the line end at its end.
  static Secret from_file(std::string path) { return {Origin::file, std::move(path)}; }
  /// For one that the program has obtained by itself.
  static Secret from_value(std::string value) { return {Origin::value, std::move(value)}; }

  explicit operator bool() const { return origin_ != Origin::none; }

  /// Empty if there is none. An error names the variable or file that is missing or empty.
  Result<std::string> reveal() const;

 private:
  enum class Origin : std::uint8_t { none, value, variable, file };

  Secret(Origin origin, std::string text) : origin_(origin), text_(std::move(text)) {}

  Origin origin_ = Origin::none;
  std::string text_;
};

struct Credentials {
  std::string user{};
  Secret password{};
};

/// Files are PEM. Naming one turns TLS on.
struct Tls {
  bool enabled = false;
  /// Whom to trust. Empty: the system's authorities.
  std::string ca_file{};
  /// This side's own certificate, and its key.
  std::string certificate_file{};
  std::string key_file{};
  /// Check the other side's certificate and host name.
  bool verify = true;

  bool in_use() const { return enabled || !ca_file.empty() || !certificate_file.empty(); }
};

/// Passing one is an outage, which spends no attempt.
struct Timeouts {
  std::chrono::milliseconds connect{10'000};
  /// For the broker's answer to a message or a request.
  std::chrono::milliseconds answer{30'000};
};

/// Which of a topic's messages a source gets.
class Membership {
 public:
  enum class Kind : std::uint8_t { group, broadcast, since };

  /// The sources of one group compete: each message goes to one of them. The broker remembers how
  /// far the group has come, and a new group starts at the topic's beginning.
  static Membership group(std::string name) { return {Kind::group, std::move(name), {}}; }
  /// Every message from when the source joins. The broker remembers nothing.
  static Membership broadcast() { return {Kind::broadcast, {}, {}}; }
  /// Every message that the broker took at or after `time`, on a cursor of its own that moves no
  /// group's. Only Kafka and JetStream keep messages for that.
  static Membership since(Time time) { return {Kind::since, {}, time}; }

  Kind kind() const { return kind_; }
  const std::string& group_name() const { return group_name_; }
  Time start_time() const { return start_time_; }

 private:
  Membership(Kind kind, std::string group_name, Time start_time)
      : kind_(kind), group_name_(std::move(group_name)), start_time_(start_time) {}

  Kind kind_;
  std::string group_name_;
  Time start_time_;
};

}  // namespace stela
