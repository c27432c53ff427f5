#include "faults/recorder.hpp"

#include <cerrno>
#include <thread>

namespace stela::testing {

void Recorder::set_fault(Fault fault) {
  const std::lock_guard lock(mutex_);
  fault_ = std::move(fault);
}

std::vector<Recorder::Entry> Recorder::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

long Recorder::intercept(SystemCall& call, absl::FunctionRef<long()> proceed) {
  using Kind = SystemCall::Kind;
  std::unique_lock lock(mutex_);
  const int error = fault_ ? fault_(call) : 0;
  Change change{.call = call, .bytes = std::string(call.bytes), .failed = error != 0};
  change.call.bytes = {};
  if (call.kind == Kind::sync) {
    // A sync takes a while, in which other threads go on.
    const std::size_t before = entries_.size();
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(20));
    lock.lock();
    change.overtaken_by = entries_.size() - before;
  }
  const long result = error == 0 ? proceed() : -1;
  const int cause = error == 0 ? errno : error;
  if (call.kind == Kind::sync || (call.kind >= Kind::make_folder && result >= 0)) {
    entries_.push_back({promises_.now(), std::move(change)});
  }
  errno = cause;
  return result;
}

}  // namespace stela::testing
