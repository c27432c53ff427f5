#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <stela/store/store.hpp>
#include <stela/transport/transport.hpp>

namespace stela::following {

/// How far a follower has come in each epoch of one store. An epoch numbers its positions in its
/// own way, and begins at a position of the one before.
class Lineage {
 public:
  /// Where `store` is that store itself, or a copy, its own events count too.
  static Result<Lineage> load(const Store& store, const std::string& store_id);
  /// Of all that `store` has followed.
  static Result<std::vector<std::string>> store_ids(const Store& store);

  /// Fails if the event at `position` cannot share a history with those noted so far.
  Result<void> check(const Sender& sender, Position position) const;
  void note(const Sender& sender, Position position);
  /// The commit fails with `conflict` if another has saved it since it was loaded.
  void save(Commit& commit) const;

  /// The latest epoch that has sent anything, where `tip` counts the store's own too.
  std::uint32_t last_followed() const { return last_followed_; }
  /// The latest epoch, and the highest position that is held of it.
  std::pair<std::uint32_t, Position> tip() const;

 private:
  struct Epoch {
    Position highest{};
    /// 0 if unknown.
    Position forked_after{};
  };

  Epoch epoch(std::uint32_t number) const;

  std::string store_id_;
  std::optional<std::string> loaded_row_;
  std::map<std::uint32_t, Epoch> epochs_;
  std::uint32_t last_followed_ = 0;
};

}  // namespace stela::following
