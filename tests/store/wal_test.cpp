#include "store/files/wal_chain.hpp"
#include "store/files/wal_writer.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

struct Log {
  TempFolder folder;

  std::string path(std::uint64_t file) const { return folder / wal_name(file); }

  std::shared_ptr<WalWriter> begin(std::uint64_t file, WalPlace previous,
                                   std::string_view old_content = {}) const {
    write_file(path(file), old_content);
    std::shared_ptr<WalWriter> writer;
    const WalHeader header{
        .file = file, .salt = file * 77, .previous = previous, .position_before = 0};
    REQUIRE(WalWriter::open(*rocksdb::FileSystem::Default(), path(file), header, writer).ok());
    return writer;
  }

  static WalPlace add(WalWriter& writer, std::string_view bytes) {
    writer.append(bytes);
    REQUIRE(writer.sync().ok());
    return writer.end();
  }

  /// What RocksDB would replay.
  Result<std::string> replayed(const Mark& mark = {}) const {
    WalChain chain(folder.path());
    chain.pin_files().value();
    if (auto advanced = chain.advance(mark); !advanced) return advanced.error();
    std::string all;
    for (const auto& [number, reader] : chain.files()) {
      std::string scratch(1 << 16, 0);
      rocksdb::Slice bytes;
      REQUIRE(
          chain.contents(number)->Read(scratch.size(), {}, &bytes, scratch.data(), nullptr).ok());
      all += bytes.ToString();
    }
    return all;
  }
};

TEST_CASE_METHOD(Log, "a log file counts only if the one before it is complete") {
  const auto first = begin(1, {});
  const WalPlace after_one = add(*first, "one ");
  const std::string without_two = read_file(path(1));
  const WalPlace after_three = add(*begin(2, add(*first, "two ")), "three");
  CHECK(replayed().value() == "one two three");

  write_file(path(1), without_two);
  CHECK(replayed({.synced = {.log = after_one}}).value() == "one ");
  CHECK(code_of(replayed({.synced = {.log = after_three}})) == ErrorCode::damaged);
  CHECK(replayed({.synced = {.log = after_three}, .oldest_wal = 2}).value() == "three");
}

TEST_CASE_METHOD(Log, "a reused log file shows nothing of its earlier life") {
  const auto old = begin(1, {});
  // So that an old frame begins exactly where the new file's only block ends.
  const std::string filler(4096 - sizeof(WalHeader) - sizeof(FrameHeader), 'x');
  add(*old, filler);
  add(*old, "stale");
  const auto reused = begin(2, {}, read_file(path(1)));
  std::remove(path(1).c_str());
  CHECK(replayed().value().empty());
  add(*reused, filler);
  CHECK((replayed().value() == filler));
}

TEST_CASE_METHOD(Log, "a new log file is not reported as synced before it has a frame") {
  const WalPlace previous = add(*begin(1, {}), "one");
  const auto next = begin(2, previous);
  CHECK(next->last_frame_end() == previous);
  next->append("two");
  CHECK(next->last_frame_end() == next->end());
}

}  // namespace
}  // namespace stela::testing
