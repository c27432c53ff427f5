#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include <stela/store/store.hpp>

#include "schema/catalog.hpp"

namespace stela {

/// Whether the payload can be shown as it is.
bool has_text_payload(const EventView& event);

/// Writes events as CloudEvents that people can read and an import can copy exactly.
///
/// A FlatBuffers payload that fits its schema is JSON in `data`, with its bytes in an extension.
/// The first event of each type and version carries the schemas in another.
class Export {
 public:
  explicit Export(Store store) : catalog_(std::move(store)) {}

  /// Appends one object, without a newline.
  Result<void> append(std::string& out, const EventView& event);

 private:
  schema::Catalog catalog_;
  /// The edition of each history that has been written.
  absl::flat_hash_map<std::pair<std::string, std::uint32_t>, std::uint64_t> written_;
  std::vector<AttributeView> attributes_;
  std::string bytes_;
  std::string schemas_;
};

}  // namespace stela
