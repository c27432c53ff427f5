#include <algorithm>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <future>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

#include <stela/cloudevents/cloudevents.hpp>
#include <stela/transport/transport.hpp>

#include "base/file_descriptor.hpp"
#include "support/data_syncs.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

using Verdicts = std::vector<Verdict>;
using enum Verdict;

EventView event_at(std::uint64_t position) {
  return {.position = position,
          .stream = "order-1",
          .version = position,
          .type = "Placed",
          .data = R"({"note":"a \"quoted\" } brace"})",
          .id = EventIdView(1, position),
          .source = "urn:test"};
}

std::string line_at(std::uint64_t position) {
  std::string line;
  write_cloudevent(line, event_at(position));
  return line + "\n";
}

/// Sends the events at `positions` in one batch.
Verdicts send(Transport& transport, const std::vector<std::uint64_t>& positions,
              const std::stop_token& stop = {}) {
  std::vector<EventView> events(positions.size());
  std::ranges::transform(positions, events.begin(), event_at);
  std::vector<Message> batch;
  batch.reserve(events.size());
  for (const EventView& event : events) batch.push_back({event, "orders"});
  transport.send(batch, stop);
  Verdicts verdicts(batch.size());
  std::ranges::transform(batch, verdicts.begin(), [](auto& sent) { return sent.outcome.verdict; });
  return verdicts;
}

/// What a file that held `before` holds once event 2 has been sent to it.
std::string after_sending_to(const std::string& before) {
  const TempFolder folder;
  write_file(folder / "out", before);
  REQUIRE(send(*file_transport(folder / "out"), {2}) == Verdicts{accepted});
  return read_file(folder / "out");
}

/// Points standard output at a pipe.
class PipedOutput {
 public:
  PipedOutput() {
    std::fflush(stdout);
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
    reader = FileDescriptor(ends[0]);
    ::dup2(FileDescriptor(ends[1]).get(), STDOUT_FILENO);
  }
  ~PipedOutput() { ::dup2(original_.get(), STDOUT_FILENO); }

  std::string read(std::size_t count) const {
    std::string bytes(count, ' ');
    bytes.resize(std::max<ssize_t>(::read(reader.get(), bytes.data(), count), 0));
    return bytes;
  }

  FileDescriptor reader;

 private:
  FileDescriptor original_{::dup(STDOUT_FILENO)};
};

TEST_CASE("a file gets one line for each event, and is created anew when moved away") {
  const TempFolder folder;
  const auto file = file_transport(folder / "./out");
  CHECK(file->destination() == file_transport(folder / "out")->destination());
  CHECK(send(*file, {1, 2}) == Verdicts{accepted, accepted});
  std::filesystem::rename(folder / "out", folder / "old");
  CHECK(send(*file, {3}) == Verdicts{accepted});
  CHECK(read_file(folder / "old") == line_at(1) + line_at(2));
  CHECK(read_file(folder / "out") == line_at(3));
}

TEST_CASE("a file is synced once for each batch, before it is acknowledged") {
  const TempFolder folder;
  const auto file = file_transport(folder / "out");
  send(*file, {1});
  const int syncs_before = data_syncs();
  CHECK(send(*file, {2, 3}) == Verdicts{accepted, accepted});
  CHECK(data_syncs() == syncs_before + 1);
}

TEST_CASE("a line that a crash cut at any byte is removed") {
  const std::string line = line_at(2);
  for (std::size_t length = 0; length < line.size() - 1; ++length) {
    REQUIRE(after_sending_to(line_at(1) + line.substr(0, length)) == line_at(1) + line);
  }
  CHECK(after_sending_to(line.substr(0, 40) + std::string(5000, '\0')) == line);
}

TEST_CASE("content that merely lacks a final newline is kept") {
  const std::string content = GENERATE(std::string("my notes"), R"({"mine":1})",
                                       "a\n{\"b\":", line_at(1).substr(0, line_at(1).size() - 1));
  CHECK(after_sending_to(content) == content + "\n" + line_at(2));
}

TEST_CASE("a failed write leaves whole lines and acknowledges nothing") {
  const TempFolder folder;
  const auto file = file_transport(folder / "out");
  REQUIRE(send(*file, {1}) == Verdicts{accepted});
  rlimit original{};
  ::getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{line_at(1).size() * 5 / 2, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const Verdicts verdicts = send(*file, {2, 3});
  ::setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);
  CHECK(verdicts == Verdicts{unavailable, unavailable});
  CHECK(read_file(folder / "out") == line_at(1));
}

TEST_CASE("two writers of one file keep each other's lines whole") {
  const TempFolder folder;
  const auto write = [&] {
    const auto file = file_transport(folder / "out");
    for (int batch = 0; batch < 20; ++batch) send(*file, std::vector<std::uint64_t>(100, 1));
  };
  {
    const std::jthread first(write);
    const std::jthread second(write);
  }
  std::string expected;
  for (int line = 0; line < 4000; ++line) expected += line_at(1);
  CHECK((read_file(folder / "out") == expected));
}

TEST_CASE("a path that cannot be a file is refused by name") {
  const TempFolder folder;
  CHECK(file_transport(folder / "missing/out")->open({}));  // which is only an outage
  CHECK_THAT(message_of(file_transport(folder.path())->open({})), Catch::Contains("not a regular"));
  CHECK(code_of(file_transport("")->open({})) == ErrorCode::bad_input);
}

TEST_CASE("a closed pipe acknowledges only the lines that were read, and raises no signal") {
  std::signal(SIGPIPE, SIG_DFL);  // so that one would end the test
  Verdicts cut_off;
  Verdicts afterwards;
  std::string first_line;
  {
    PipedOutput pipe;
    const auto output = stdout_transport();
    auto sending = std::async(std::launch::async, [&] { return send(*output, {1, 2, 3}); });
    first_line = pipe.read(line_at(1).size());
    pipe.reader = FileDescriptor();
    cut_off = sending.get();
    afterwards = send(*output, {2});
  }
  CHECK(first_line == line_at(1));
  CHECK(cut_off == Verdicts{accepted, gone, gone});
  CHECK(afterwards == Verdicts{gone});
}

TEST_CASE("a send to a pipe that nobody empties can be stopped") {
  Verdicts verdicts;
  {
    const PipedOutput pipe;
    std::stop_source stop;
    auto sending = std::async(std::launch::async, [&] {
      return send(*stdout_transport(), std::vector<std::uint64_t>(5000, 1), stop.get_token());
    });
    pipe.read(line_at(1).size());
    stop.request_stop();
    verdicts = sending.get();
  }
  CHECK(verdicts.front() == accepted);
  CHECK(std::ranges::count(verdicts, unsent) == 4999);
}

TEST_CASE("a full memory transport waits for room, or for the stop") {
  MemoryTransport memory(2);
  std::stop_source stop;
  auto sending = std::async(std::launch::async, [&] { return send(memory, {1, 2, 3}); });
  const auto first = memory.receive(patiently());
  CHECK(sending.get() == Verdicts{accepted, accepted, accepted});
  CHECK(first->event.position == 1);
  CHECK(first->topic == "orders");

  stop.request_stop();
  CHECK(send(memory, {4}, stop.get_token()) == Verdicts{unsent});
  CHECK(memory.take().size() == 2);
  CHECK(!memory.receive(Deadline()));

  MemoryTransport tiny(100, 1);
  CHECK(send(tiny, {1, 2}, stop.get_token()) == Verdicts{accepted, unsent});
}

}  // namespace
}  // namespace stela::testing
