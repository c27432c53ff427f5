#pragma once

#include <string_view>

#include "store/backup/write_notes.hpp"
#include "store/format/keys.hpp"

namespace stela::backup {

/// The parts of a key in `effects_table`.
struct EffectKey {
  Position committed;
  Effect effect;
  /// The key of the row that marks the work as done.
  std::string_view mark_key;

  static EffectKey of(std::string_view key) {
    return {sortable_suffix(key.substr(0, key_number_bytes)),
            static_cast<Effect>(key[key_number_bytes]), key.substr(key_number_bytes + 1)};
  }

  /// The name of the subscription or inbox.
  std::string_view owner() const { return mark_key.substr(0, mark_key.find('\0')); }
};

}  // namespace stela::backup
