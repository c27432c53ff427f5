#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "store/commit/herald.hpp"
#include "store/companion.hpp"
#include "store/format/records.hpp"

namespace stela {

/// How far readers may see, and who is told when that moves.
class Publisher {
 public:
  Position position() const { return position_.load(std::memory_order_acquire); }
  Head head() const;

  void publish(const Head& head);

  /// No event up to here is left. It rises before the events go.
  Position removed() const { return removed_.load(); }
  void set_removed(Position through) { removed_ = through.value; }

  /// Rises after stored events may have changed, which outdates copies of them.
  std::uint64_t rewrites() const { return rewrites_; }
  void note_rewrite() { ++rewrites_; }

  /// See `Store::wait_for`.
  Result<Position> wait_for(Position position, Deadline deadline);

  /// Nothing more will be published, for this reason.
  void end(Error reason);

  Result<void> attach(const std::string& name, std::shared_ptr<Companion> companion);
  Result<std::shared_ptr<Companion>> find_or_attach(const std::string& name,
                                                    std::shared_ptr<Companion> companion);
  std::shared_ptr<Companion> find(const std::string& name) const;
  std::map<std::string, std::shared_ptr<Companion>> companions() const;
  void detach(const std::string& name);

  /// Stops the companions, and admits no more.
  void stop_companions(Deadline deadline);

 private:
  std::atomic<std::uint64_t> position_ = 0;
  std::atomic<std::uint64_t> removed_ = 0;
  std::atomic<std::uint64_t> rewrites_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable moved_;
  Head head_;
  std::map<std::string, std::shared_ptr<Companion>> companions_;
  Herald herald_;
  bool stopping_ = false;
  std::optional<Error> ended_;
};

}  // namespace stela
