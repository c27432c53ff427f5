#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>
#include <stela/transport/source.hpp>
#include <stela/transport/transport.hpp>

/// Checks a transport, and a source if there is one, through real relays on a temporary store.
/// Link `stela::conformance`.
namespace stela::conformance {

/// Trouble that the suite may cause. Each call returns once it has taken effect.
struct Disruption {
  std::function<void()> begin{};
  std::function<void()> end{};

  explicit operator bool() const { return begin && end; }
};

/// What to check. Each check names a new topic, in lower-case letters and digits, which must start
/// out empty. Every function is called on the thread that called `run`, and may throw.
struct Subject {
  /// Required. It may be called several times for a topic.
  std::function<std::shared_ptr<Transport>(const std::string& topic)> make_transport{};
  /// Reads the topic from its start. Another one for the same topic continues after what the
  /// earlier ones acknowledged.
  std::function<std::shared_ptr<Source>(const std::string& topic)> make_source{};
  /// In place of `make_source`: the events that have arrived since the last call, in their order.
  std::function<std::vector<RecordedEvent>(const std::string& topic)> take_arrivals{};

  /// Makes the destination unreachable, and brings it back with all that it had accepted.
  Disruption outage{};
  /// Makes the destination hang without closing its connections, as SIGSTOP does.
  Disruption stall{};
  /// The size of a payload that is too large for the destination. 0: there is none.
  std::size_t oversized_bytes = 0;

  /// False if the transport talks straight to the source, with no broker to hold messages.
  bool has_broker = true;
  /// False if integer and boolean attributes arrive as strings, as they do in binary mode.
  bool keeps_attribute_kinds = true;
  /// How many messages a source may still hand over after the intake has run out of room.
  std::size_t max_overshoot = 1000;

  /// How long to wait for anything that should happen, and for a transport or source to stop.
  std::chrono::milliseconds patience{60'000};
  std::chrono::milliseconds stop_patience{5'000};
  /// The names of the checks to run. Empty: all.
  std::vector<std::string> only{};
};

enum class Grade { passed, failed, skipped };

struct Finding {
  std::string check{};
  Grade grade = Grade::passed;
  /// What went wrong, or why the check was skipped.
  std::string detail{};
};

struct [[nodiscard]] Report {
  std::vector<Finding> findings{};

  /// No check failed.
  bool passed() const;
  /// A line for each check.
  std::string text() const;
};

/// For `Subject::only`.
std::vector<std::string_view> check_names();

/// Takes some seconds, plus what the disruptions take. A transport or source that does not stop is
/// reported, and its thread is left behind.
Report run(const Subject& subject);

/// Reads what `write_cloudevent` wrote, for use in `Subject::take_arrivals`.
Result<RecordedEvent> parse_cloudevent(std::string_view json);

}  // namespace stela::conformance
