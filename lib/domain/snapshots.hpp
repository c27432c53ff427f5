#pragma once

#include <cstdint>
#include <string_view>

#include <stela/store/store.hpp>

#include "domain/folded.hpp"
#include "store/format/keys.hpp"

namespace stela::domain {

/// One type of aggregate's snapshots: the latest for each stream. They are only ever a short cut.
class Snapshots {
 public:
  static constexpr std::string_view table = "stela.snapshots";

  /// `program` tells this build from every other.
  Snapshots(const detail::AggregateType& type, std::uint64_t every, const std::string& program);

  /// Holds no state if there is no snapshot, or it is of another fold, or damaged.
  Folded load(const Store& store, StreamName name) const;

  /// The version that a stored snapshot is of.
  static Version version_of(std::string_view row);

  bool is_due(const Folded& folded) const;
  void take(Folded& folded, StreamName name, Commit& commit) const;

 private:
  /// Several types may fold one stream.
  std::string key_of(StreamName name) const;

  const detail::AggregateType& type_;
  /// 0 if there are none.
  std::uint64_t every_;
  /// Stands for the code that turns events into this state.
  std::uint64_t fold_id_;
};

}  // namespace stela::domain
