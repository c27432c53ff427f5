#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "faults/disk.hpp"
#include "faults/history.hpp"

namespace stela::testing {

/// Notes each change to a folder, with what the store had promised just before it.
class Recorder final : public Interceptor {
 public:
  struct Entry {
    Promise promised_before;
    Change change;
  };

  /// Returns the `errno` with which a call fails, or 0. It may shorten a write.
  using Fault = std::function<int(SystemCall&)>;

  Recorder(std::string folder, const Promises& promises)
      : promises_(promises), interception_(std::move(folder), *this) {}

  void set_fault(Fault fault);
  std::vector<Entry> entries() const;

  long intercept(SystemCall& call, absl::FunctionRef<long()> proceed) override;

 private:
  const Promises& promises_;
  mutable std::mutex mutex_;
  Fault fault_;
  std::vector<Entry> entries_;
  Interception interception_;
};

}  // namespace stela::testing
