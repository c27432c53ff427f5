#include "simulation/history.hpp"

#include <deque>

#include "delivery/table_names.hpp"
#include "simulation/courier.hpp"
#include "simulation/removals.hpp"
#include "simulation/writer.hpp"

namespace stela::simulation {
namespace {

/// Each history allows only some kinds of trouble, so that none drowns out the others. Those that
/// rewrite or reopen files cost as much as dozens of histories, and are rare.
struct Mix {
  explicit Mix(Dice& dice)
      : touches_files(dice.one_in(1000)),
        erases(touches_files || dice.one_in(20)),
        truncates(touches_files || dice.one_in(20)),
        crashes(dice.one_in(2)),
        turns(touches_files || dice.one_in(60) ? 100 + dice.below(200) : 8 + dice.below(28)) {}

  bool touches_files;
  bool erases;
  bool truncates;
  bool crashes;
  std::size_t turns;
};

class History {
 public:
  explicit History(World& world) : world_(world), mix_(world.dice), writer_(world) {
    const std::size_t cast = world.dice.below(8);
    if (cast < 3) add(Courier::Kind::subscription);
    if (cast > 0) add(Courier::Kind::relay);
  }

  void suffer() {
    writer_.commit();
    for (std::size_t turn = 0; turn < mix_.turns && world_.violation().empty(); ++turn) {
      Courier& courier = couriers_[world_.dice.below(couriers_.size())];
      const std::size_t roll = world_.dice.below(100);
      if (roll < 60) {
        if (!courier.step()) writer_.commit();
      } else if (roll < 95) {
        disturb(courier);
      } else if (mix_.touches_files && world_.dice.one_in(6)) {
        reopen();
      } else {
        end_run(courier);
      }
    }
  }

  /// The subscription comes first, since its work is news for the relay.
  void heal() {
    Commit forget;
    for (Courier& courier : couriers_) {
      courier.heal();
      if (world_.dice.one_in(20)) courier.inspect();
      forget.erase(delivery::cursors_table, courier.name());
    }
    writer_.check_store();
    if (mix_.touches_files) world_.store().verify().value();
    // Or it would hold back the truncations of later histories.
    world_.store().commit(forget).value();
  }

 private:
  void add(Courier::Kind kind) {
    const auto meanwhile = [this](Courier& sender) {
      world_.dice.one_in(5) ? sender.interrupt() : disturb(sender);
    };
    couriers_.emplace_back(world_, kind, world_.tenants.at(couriers_.size()), meanwhile);
  }

  /// Whatever another thread might do.
  void disturb(Courier& courier) {
    const std::size_t roll = world_.dice.below(100);
    if (roll < 25) {
      courier.operate();
    } else if (roll < 32) {
      courier.weather().change();
    } else if (roll < 38) {
      jump_clock();
    } else if (roll < 46) {
      writer_.repeat();
    } else if (roll < 48) {
      courier.inspect();
    } else if (roll < 58 && mix_.erases) {
      erase_something(world_, mix_.touches_files && world_.dice.one_in(8));
    } else if (roll >= 85 && mix_.truncates) {
      truncate();
    } else {
      writer_.commit();
    }
  }

  void jump_clock() {
    const std::chrono::milliseconds distance = world_.dice.duration();
    if (world_.dice.one_in(3)) {
      world_.note("clock: process suspended");
      world_.pass(distance);
      return;
    }
    const bool back = world_.dice.one_in(2);
    world_.note(back ? "clock: set back" : "clock: set forward");
    world_.stage.now.wall += 10 * (back ? -distance : distance);
  }

  void truncate() {
    const bool reclaims = mix_.touches_files && world_.dice.one_in(8);
    for (const Index gone : truncate_something(world_, reclaims)) {
      for (Courier& courier : couriers_) {
        world_.require(courier.witness().is_settled(gone), "an undelivered event was removed",
                       gone);
      }
    }
  }

  void end_run(Courier& courier) {
    mix_.crashes && !world_.dice.one_in(4) ? courier.crash() : courier.stop();
  }

  void reopen() {
    for (Courier& courier : couriers_) end_run(courier);
    world_.note("restart: store reopened");
    world_.stage.reopen();
    writer_.check_store();
  }

  World& world_;
  Mix mix_;
  Writer writer_;
  std::deque<Courier> couriers_;
};

}  // namespace

Ending play(Stage& stage, std::uint64_t seed, Tally& tally, bool is_traced) {
  World world(stage, seed, tally, is_traced);
  try {
    History history(world);
    history.suffer();
    world.note("end: faults stop");
    history.heal();
  } catch (const std::exception& error) {
    world.require(false, error.what());
  }
  return {world.violation(), world.digest()};
}

}  // namespace stela::simulation
