#include <map>
#include <random>
#include <set>

#include "delivery/simulation.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

/// A random history of trouble. Every choice follows from the seed.
class History {
 public:
  explicit History(std::uint32_t seed)
      : random_(seed),
        may_crash_(one_in(2)),
        ordered_(!one_in(4)),
        parts_(one_in(3) ? 2 : 1),
        relay_(options(), {.max_events = 1 + below(12), .keeps_order = one_in(2)}, seed) {
    relay_.answer = [this](const EventView& /*event*/) { return answer(); };
  }

  void suffer() {
    for (int turn = 0; turn < 300; ++turn) {
      if (one_in(4)) relay_.append(std::string(1 + below(3), static_cast<char>('a' + below(7))));
      if (one_in(40)) outage_ = one_in(2) ? std::optional(trouble()) : std::nullopt;
      if (one_in(30)) relay_.restart();
      if (one_in(10)) relay_.save();
      if (one_in(30) && may_crash_) relay_.crash();
      if (one_in(30)) relay_.ledger().redrive(std::nullopt).value();
      if (one_in(30)) skip_one();
      relay_.step();
    }
  }

  void heal() {
    relay_.answer = nullptr;
    healed_ = true;
    relay_.ledger().redrive(std::nullopt).value();
    relay_.run_until_drained();
  }

  /// What the model, a consumer that drops repeats, finds wrong; or nothing.
  std::string violation() {
    std::map<Position, std::size_t> arrivals;
    std::map<std::string, Version> versions;
    for (const Simulation::Sent& message : relay_.sent) {
      if (message.verdict != Verdict::accepted || ++arrivals[message.position] > 1) continue;
      if (ordered_ && message.version < std::exchange(versions[message.stream], message.version)) {
        return "out of order: " + std::to_string(message.position.value);
      }
    }
    for (Position position = 1; position <= relay_.last(); ++position) {
      const std::size_t expected = is_filtered(position) ? 0 : parts_;
      const bool repeats_allowed = expected != 0 && (may_crash_ || parts_ > 1);
      if (arrivals[position] < expected && !skipped_.contains(position)) {
        return "lost: " + std::to_string(position.value);
      }
      if (arrivals[position] > expected && !repeats_allowed) {
        return "sent too often: " + std::to_string(position.value);
      }
    }
    return relay_.dead().empty() ? "" : "dead letters remain";
  }

 private:
  static bool is_filtered(Position position) { return position.value % 11 == 0; }
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  DeliveryOptions options() {
    DeliveryOptions options{.ordering = ordered_ ? Ordering::per_stream : Ordering::none,
                            .retry = {.max_attempts = 3},
                            .max_blocked_streams = 3 + below(20)};
    options.filter = [this](const EventView& event) {
      if (!healed_ && one_in(100)) throw std::runtime_error("unlucky");
      return !is_filtered(event.position);
    };
    if (parts_ > 1) {
      options.translate = [](const EventView& /*event*/) {
        return std::vector<Event>{{.type = "First"}, {.type = "Second"}};
      };
    }
    return options;
  }

  Outcome trouble() {
    constexpr std::array verdicts{Verdict::unsent, Verdict::failed, Verdict::rejected,
                                  Verdict::unsendable, Verdict::unavailable};
    return {verdicts.at(below(verdicts.size())), "trouble"};
  }

  Outcome answer() {
    if (outage_) return *outage_;
    return one_in(6) ? trouble() : Outcome::accepted();
  }

  void skip_one() {
    const std::vector<Position> dead = relay_.dead();
    if (dead.empty()) return;
    const Position chosen = dead[below(dead.size())];
    relay_.ledger().skip(std::vector{chosen}, relay_.now().wall).value();
    relay_.save();
    skipped_.insert(chosen);
  }

  std::mt19937 random_;
  bool may_crash_;
  bool ordered_;
  std::size_t parts_;
  bool healed_ = false;
  std::optional<Outcome> outage_;
  std::set<Position> skipped_;
  Simulation relay_;
};

TEST_CASE("after any history every event arrives in order, and only a crash repeats one") {
  for (std::uint32_t seed = 1; seed <= 500; ++seed) {
    CAPTURE(seed);
    History history(seed);
    history.suffer();
    history.heal();
    REQUIRE(history.violation() == "");  // NOLINT(readability-container-size-empty): shows the text
  }
}

}  // namespace
}  // namespace stela::testing
