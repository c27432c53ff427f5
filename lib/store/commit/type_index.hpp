#pragma once

#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "base/strings.hpp"
#include "store/format/keys.hpp"

namespace stela {

/// Derives one span's keys of the type index from its events, in position order.
class TypeIndex {
 public:
  void add(std::string_view type, Position position, auto&& put_key) {
    if (const int earlier = counts_[to_absl(type)]++; earlier < rare_per_span) {
      put_key(NumberedKey(rare_type_prefix(type)).at(position.value));
    } else if (earlier == rare_per_span) {
      put_key(NumberedKey(type_prefix(type)).at(position.value >> span_bits));
    }
  }

  void clear() { counts_.clear(); }

 private:
  absl::flat_hash_map<std::string, int> counts_;
};

}  // namespace stela
