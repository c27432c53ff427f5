#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>

#include "data/payloads.hpp"
#include "data/random.hpp"

namespace stela::bench {

/// Streams are numbered from 0.
using StreamNumber = std::uint32_t;

/// Such as "order-9e3779b1". Names do not sort as their numbers do.
std::string stream_name(StreamNumber stream);

/// One commit: events for one stream, which must be at exactly the expected version.
struct Append {
  StreamNumber stream_number = 0;
  std::string stream;
  Version expected;
  std::vector<Event> events;
};

/// A repeatable sequence of appends that never conflict, if stored in order.
class AppendSource {
 public:
  virtual ~AppendSource() = default;

  /// Overwrites `append`, reusing its memory. False at the end of the sequence.
  virtual bool next(Append& append) = 0;
};

struct TrafficShape {
  std::uint32_t streams = 0;
  std::uint32_t events_per_commit = 1;
  /// What every stream is at beforehand.
  Version first_version{};
  /// Writers have streams of their own, so that each knows the exact versions.
  StreamNumber first_stream = 0;
  EventShape event{};
};

/// Endless appends to streams picked at random.
class Traffic : public AppendSource {
 public:
  explicit Traffic(TrafficShape shape);

  bool next(Append& append) override;

 private:
  TrafficShape shape_;
  Random random_;
  Payloads payloads_;
  std::vector<std::uint32_t> events_appended_;
};

struct HistoryShape {
  std::uint32_t streams = 0;
  /// A multiple of `events_per_commit`.
  std::uint32_t events_per_stream = 0;
  std::uint32_t events_per_commit = 1;
  PayloadSize payloads = PayloadSize::usual;
  /// Whether a fixture's commits are made one at a time, so that none shares a group.
  bool is_ungrouped = false;

  std::uint64_t events() const { return std::uint64_t{streams} * events_per_stream; }
};

/// Fills streams to one length, in rounds that each visit every stream in a new order.
class History : public AppendSource {
 public:
  /// Whatever the history's size, this many events, evenly spread, have the rare type and tag.
  static constexpr std::uint64_t rare_events = 100;
  static constexpr std::string_view rare_type = "OrderAudited";
  static constexpr std::string_view rare_tag = "audit";

  explicit History(HistoryShape shape);

  bool next(Append& append) override;

 private:
  HistoryShape shape_;
  Random random_;
  Payloads payloads_;
  std::vector<StreamNumber> order_;
  std::uint64_t commits_ = 0;
  std::uint64_t events_ = 0;
};

}  // namespace stela::bench
