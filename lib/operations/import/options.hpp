#pragma once

#include <string>

namespace stela {

/// Where each record keeps the parts of its event: column names, or dotted paths in JSON. Empty
/// ones are unset.
struct ImportFields {
  std::string stream{};
  std::string type{};
  std::string time{};
  std::string id{};
};

struct ImportOptions {
  /// Without any, the input is CloudEvents.
  ImportFields fields{};
  /// Of events that name none.
  std::string tenant{};
  /// Of times without an offset: a name such as "Europe/Rome", or "+02:00". Empty: UTC.
  std::string timezone{};
  /// As for `strptime`. Empty: RFC 3339, its everyday spellings, and epoch numbers.
  std::string time_format{};
  /// A name that iconv knows. Empty: UTF-8.
  std::string encoding{};
};

}  // namespace stela
