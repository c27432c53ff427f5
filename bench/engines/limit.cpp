#include <string>

#include "engines/engine.hpp"
#include "engines/group_commit.hpp"
#include "harness/file.hpp"

namespace stela::bench {
namespace {

/// Overwrites one file round and round, so that no sync has to commit the file system's journal.
class Limit : public EventLog {
 public:
  explicit Limit(const Path& folder) : file_(folder / "log", O_WRONLY | O_CREAT | O_TRUNC) {
    // Larger writes would be cached in larger units, which makes each small sync dearer.
    const std::string page(4096, '\0');
    while (offset_ < file_bytes) put(page);
    check_call("fsync", ::fsync(file_.descriptor()));
  }

  void append(const Append& append) override { groups_.append(append); }
  void append_async(const Append& append, Completion& completion) override {
    groups_.append_async(append, completion);
  }

  /// The file cannot be read back, so this only checks the group commit.
  std::uint64_t reopen_and_verify() override { return events_written_; }

 private:
  static constexpr std::size_t file_bytes = 32 << 20;

  void put(std::string_view bytes) {
    if (offset_ + bytes.size() > file_bytes) offset_ = 0;
    const auto written =
        ::pwrite(file_.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset_));
    check_count("bytes written", check_call("pwrite", written), bytes.size());
    offset_ += bytes.size();
  }

  void write(Appends group) {
    buffer_.clear();
    for (const auto* append : group) {
      buffer_ += append->stream;
      for (const auto& event : append->events) buffer_.append(event.type).append(event.data);
      events_written_ += append->events.size();
    }
    put(buffer_);
    check_call("fdatasync", ::fdatasync(file_.descriptor()));
  }

  File file_;
  std::size_t offset_ = 0;
  std::string buffer_;
  std::uint64_t events_written_ = 0;
  GroupCommit groups_{[this](Appends group) { write(group); }};
};

}  // namespace

std::unique_ptr<EventLog> open_limit(const Path& folder) {
  std::filesystem::create_directories(folder);
  return std::make_unique<Limit>(folder);
}

}  // namespace stela::bench
