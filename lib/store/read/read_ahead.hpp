#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "store/read/run_cursor.hpp"

namespace stela {

/// Shares the reading, decompressing and checking of a long pass through the outbox with a second
/// thread. The range is cut into slices, and whichever thread is free fetches the next one.
class ReadAhead {
 public:
  /// Lends a cursor for the fetching of one slice, if it can. Each thread has its own lender.
  using Lender = std::function<void(Visitor<RunCursor&>)>;

  /// `slice_events` should come to a few hundred kilobytes.
  ReadAhead(Lender callers, Lender helpers, Position first, Position last,
            std::uint64_t slice_events);
  ~ReadAhead();

  Position last() const { return last_; }

  /// The run that holds `position`, valid until the next call. Null if it was not fetched, because
  /// of its size or an error: the caller then reads it itself.
  const Run* at(Position position);

 private:
  struct Slice {
    bool ready = false;
    std::vector<Run> runs;
    std::string bytes;

    void fill(RunCursor& cursor, Position first, Position last);
  };

  Slice& slice(std::uint64_t number) { return slices_[number % slices_.size()]; }
  bool can_claim() const;
  void fetch_next(std::unique_lock<std::mutex>& lock, const Lender& lend);
  void run_thread(const Lender& lend);

  Position first_;
  Position last_;
  std::uint64_t slice_events_;

  // The caller's.
  Lender lend_;
  std::span<const Run> runs_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<Slice, 4> slices_;
  std::uint64_t current_ = 0;
  std::uint64_t unclaimed_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace stela
