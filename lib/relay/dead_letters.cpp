#include "relay/dead_letters.hpp"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "base/guarded.hpp"
#include "base/uuid.hpp"
#include "store/companion.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

/// A closing store detaches its companions in the order of their keys, and relays must go first.
constexpr std::string_view key_prefix = "~dead-letters/";

}  // namespace

class DeadLetterListener final : public Companion {
 public:
  using Callback = std::function<void(const DeadLetter&)>;

  static Result<DeadLetterWatch> start(const Store& store, Callback callback) {
    auto listener = std::make_shared<DeadLetterListener>(store, std::move(callback));
    STELA_TRY(attach(store, listener->key_, listener));
    return DeadLetterWatch(std::move(listener));
  }

  DeadLetterListener(const Store& store, Callback callback)
      : store_(non_owning(store)), callback_(std::move(callback)) {}

  void tell(const DeadLetter& dead) {
    std::unique_lock lock(mutex_);
    if (has_ended_) return;
    callers_.insert(std::this_thread::get_id());
    lock.unlock();
    call_guarded("a dead-letter callback", [&] { callback_(dead); });
    lock.lock();
    callers_.erase(std::this_thread::get_id());
    returned_.notify_all();
  }

  void end() {
    detach(store_, key_);
    std::unique_lock lock(mutex_);
    has_ended_ = true;
    returned_.wait(lock,
                   [&] { return callers_.size() == callers_.count(std::this_thread::get_id()); });
  }

  void on_commit() override {}
  void request_stop() override {}
  void await_stop(Deadline /*deadline*/) override {}

 private:
  Store store_;
  std::string key_ = std::string(key_prefix) + Uuid::random().str();
  Callback callback_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::set<std::thread::id> callers_;
  bool has_ended_ = false;
};

DeadLetterWatch& DeadLetterWatch::operator=(DeadLetterWatch&& other) noexcept {
  const DeadLetterWatch replaced(std::exchange(listener_, std::move(other.listener_)));
  return *this;
}

DeadLetterWatch::~DeadLetterWatch() {
  if (listener_) listener_->end();
}

Result<DeadLetterWatch> on_dead_letter(const Store& store,
                                       std::function<void(const DeadLetter&)> callback) {
  if (!callback) return make_error(ErrorCode::bad_input, "the dead-letter callback is empty");
  STELA_TRY(Tenancy::refuse_bound(store, "dead letter"));
  return DeadLetterListener::start(store, std::move(callback));
}

void announce_dead_letter(const Store& store, const DeadLetter& dead) {
  for (const auto& [key, companion] : companions_of(store, key_prefix)) {
    static_cast<DeadLetterListener&>(*companion).tell(dead);
  }
}

}  // namespace stela
