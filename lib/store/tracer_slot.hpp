#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace stela {

class Store;
class Tracer;

/// Holds a store's tracer. While there is none, asking for it costs one load. Thread-safe.
class TracerSlot {
 public:
  static TracerSlot& of(const Store& store);

  std::shared_ptr<Tracer> get() const {
    if (!is_set_.load(std::memory_order_relaxed)) return nullptr;
    const std::lock_guard lock(mutex_);
    return tracer_;
  }

  void set(std::shared_ptr<Tracer> tracer) {
    const std::lock_guard lock(mutex_);
    std::swap(tracer_, tracer);
    is_set_ = tracer_ != nullptr;
  }

 private:
  std::atomic<bool> is_set_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<Tracer> tracer_;
};

}  // namespace stela
