#include "store/commit/publisher.hpp"

#include "base/errors.hpp"
#include "store/database/status.hpp"

namespace stela {

Head Publisher::head() const {
  const std::lock_guard lock(mutex_);
  return head_;
}

void Publisher::publish(const Head& head) {
  if (head.position <= position()) return;
  {
    const std::lock_guard lock(mutex_);
    if (head.position <= head_.position) return;
    head_ = head;
    position_.store(head.position.value, std::memory_order_release);
  }
  herald_.announce();
  moved_.notify_all();
}

Result<Position> Publisher::wait_for(Position position, Deadline deadline) {
  std::unique_lock lock(mutex_);
  moved_.wait_until(lock, deadline, [&] { return head_.position >= position || ended_; });
  if (head_.position >= position) return head_.position;
  if (ended_) return *ended_;
  return make_error(ErrorCode::timed_out, "the store had not reached position {} at the deadline",
                    position);
}

Result<void> Publisher::attach(const std::string& name, std::shared_ptr<Companion> companion) {
  const Companion* given = companion.get();
  if (STELA_TRY(find_or_attach(name, std::move(companion))).get() == given) return {};
  return make_error(ErrorCode::in_use, "{} is already running", name);
}

Result<std::shared_ptr<Companion>> Publisher::find_or_attach(const std::string& name,
                                                             std::shared_ptr<Companion> companion) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return closed_error();
  std::shared_ptr<Companion>& attached = companions_[name];
  if (!attached) {
    attached = std::move(companion);
    herald_.add(*attached);
  }
  return attached;
}

std::shared_ptr<Companion> Publisher::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = companions_.find(name);
  return found == companions_.end() ? nullptr : found->second;
}

std::map<std::string, std::shared_ptr<Companion>> Publisher::companions() const {
  const std::lock_guard lock(mutex_);
  return companions_;
}

void Publisher::detach(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto released = companions_.extract(name);
  if (released) herald_.remove(*released.mapped());
  lock.unlock();  // its destructor may use the store
}

void Publisher::stop_companions(Deadline deadline) {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  const auto companions = companions_;
  lock.unlock();
  for (const auto& [name, companion] : companions) companion->request_stop();
  for (const auto& [name, companion] : companions) {
    companion->await_stop(deadline);
    detach(name);
  }
}

void Publisher::end(Error reason) {
  {
    const std::lock_guard lock(mutex_);
    ended_ = std::move(reason);
  }
  moved_.notify_all();
}

}  // namespace stela
