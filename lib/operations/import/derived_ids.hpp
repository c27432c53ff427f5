#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stela {

/// Gives each record of a file an id from the file's name and all records up to it, such as
/// "k3f9a-000001b-7hq2m0c4vd8e": the name's hash, the record's number and the running hash. They
/// sort in the file's order, which keeps the store's index of ids sequential.
///
/// Stores hold these ids, so a change here would make every earlier import look new.
class DerivedIds {
 public:
  explicit DerivedIds(std::string_view file_name);

  void next(std::uint64_t fingerprint, std::string& id);

 private:
  std::uint64_t name_hash_;
  std::uint64_t running_hash_;
  std::uint64_t records_ = 0;
};

}  // namespace stela
