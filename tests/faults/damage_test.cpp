#include <filesystem>

#include <catch2/catch.hpp>

#include <stela/relay/relay.hpp>

#include "base/errors.hpp"
#include "faults/disk.hpp"
#include "faults/trials.hpp"
#include "faults/workload.hpp"

namespace stela::testing {
namespace {

/// The outcome of each kind of read, as text.
using Readings = std::map<std::string, Result<std::string>>;

Readings read_everything(const Store& store) {
  Readings readings;
  std::string text;
  const auto note = [&](const std::string& name, const auto& result) {
    readings.emplace(name, result ? Result<std::string>(text) : result.error());
    text.clear();
  };
  const auto show = [&](const EventView& event) {
    text += fmt::format("{} {} {} {} {} {}\n", event.position, event.stream, event.version,
                        event.id.str(), event.type, event.data);
  };
  note("all events", store.read_all(show));
  note("all events backward", store.read_all({.direction = Direction::backward}, show));
  note("a type", store.read_all({.types = {"Rare"}}, show));
  note("a tag", store.read_all({.tags = {"tag-0"}}, show));
  note("the streams", store.streams([&](const StreamView& stream) {
    text += fmt::format("{} {}\n", stream.name, stream.version);
  }));
  note("the rows", store.scan(table, {}, [&](auto key, auto value) { (text += key) += value; }));
  for (std::size_t writer = 0; writer < writers; ++writer) {
    const std::string stream = stream_of(writer, 0);
    note(stream, store.read(stream, {.skip_removed = true}, show));
    for (int number = 1; number <= 12; ++number) {
      const std::string id = fmt::format("{}/{}01", writer, number);
      const auto found = store.find(id);
      if (found && *found) show(**found);
      note("the id " + id, found);
    }
  }
  return readings;
}

struct Damage {
  std::string description;
  /// Nothing if the file is deleted.
  std::optional<std::string> bytes;
};

/// It favours the ends: most of a log file is unused, and a table file's structure comes last.
std::vector<Damage> damage_to(const std::string& whole, int cuts, std::mt19937_64& random) {
  std::vector<Damage> damage{{"deleted", std::nullopt}};
  if (whole.empty()) return damage;
  damage.push_back({"emptied", ""});
  const auto place = [&] {
    const std::array places{random() % whole.size(), random() % std::min(whole.size(), 4096UL),
                            whole.size() - 1 - random() % std::min(whole.size(), 64UL)};
    return places[random() % places.size()];
  };
  // In a table file this is data, which only a read or `verify` comes upon.
  damage.push_back({"flipped in byte 0", static_cast<char>(whole[0] ^ 1) + whole.substr(1)});
  for (int count = 0; count < cuts; ++count) {
    const std::size_t size = place();
    damage.push_back({fmt::format("cut to {} bytes", size), whole.substr(0, size)});
    for (int flips = 0; flips < 2; ++flips) {
      const std::size_t offset = place();
      std::string flipped = whole;
      flipped[offset] = static_cast<char>(flipped[offset] ^ 1 << random() % 8);
      damage.push_back({fmt::format("flipped in byte {}", offset), flipped});
    }
  }
  return damage;
}

/// Opens an image with one file damaged, and compares with what the whole one shows.
class Inspector {
 public:
  Inspector(const Trial& trial, Image whole) : trial_(trial), whole_(std::move(whole)) {
    write_image(whole_, folder_);
    right_ = read_everything(Store::open(folder_, small_store(OpenMode::existing)).value());
    for (const auto& [name, reading] : right_) reading.value();
  }

  void inspect(const std::string& file, const Damage& damage, OpenMode mode) {
    Image image = whole_;
    image.erase(file);
    if (damage.bytes) image[file] = *damage.bytes;
    write_image(image, folder_);
    const auto store = Store::open(folder_, small_store(mode));
    if (store) return check_reads(*store, file);
    check_names(store.error(), file);
    trial_.count("refused at the opening");

    // A refusal destroys nothing: with the file put back, all is there.
    image = read_image(folder_);
    image[file] = whole_.at(file);
    write_image(image, folder_);
    const Store mended = Store::open(folder_, small_store(OpenMode::existing)).value();
    require(!first_failure(mended), "the refused store was changed");
    mended.verify().value();
    mended.close(std::chrono::steady_clock::now()).value();
  }

 private:
  /// Throws if a read is wrong.
  std::optional<Error> first_failure(const Store& store) const {
    std::optional<Error> failure;
    for (const auto& [name, reading] : read_everything(store)) {
      require(!reading || *reading == *right_.at(name), "a wrong read of {}", name);
      if (!reading && !failure) failure = reading.error();
    }
    return failure;
  }

  void check_reads(const Store& store, const std::string& file) {
    const std::optional<Error> failure = first_failure(store);
    const auto verified = store.verify();
    if (failure) check_names(*failure, file);
    if (!verified) check_names(verified.error(), file);
    require(!verified || !failure, "it verifies, and yet a read fails");
    trial_.count(verified ? "harmless" : "found by verify");
    std::ignore = store.close(std::chrono::steady_clock::now());
  }

  static void check_names(const Error& error, const std::string& file) {
    require(error.code == ErrorCode::damaged && error.message.find(file) != std::string::npos,
            "the place is not named: {}: {}", to_string(error.code), error.message);
  }

  const Trial& trial_;
  std::string folder_ = trial_.path("image");
  Image whole_;
  Readings right_;
};

std::string kind_of(const std::string& file) {
  const std::string extension = std::filesystem::path(file).extension();
  return file.starts_with("0") ? extension : file.substr(0, file.find('-'));
}

void damage_each_file(const Trial& trial, std::uint64_t seed, bool is_killed, int places) {
  const std::string folder = trial.path("store");
  Workload workload(seed, {.commits_per_phase = 8, .is_concurrent = false, .has_erasure = false});
  if (!is_killed) workload.run(folder);
  const Image whole = is_killed ? workload.run_until_killed(folder) : read_image(folder);
  Inspector inspector(trial, whole);
  std::mt19937_64 random(seed);
  for (const auto& [file, bytes] : whole) {
    const int share = file.ends_with(".log") || file.starts_with("MANIFEST") ? 8 : 1;
    for (const Damage& damage : damage_to(bytes, places * share, random)) {
      for (const OpenMode mode : {OpenMode::read_only, OpenMode::create}) {
        trial.count("trials on " + kind_of(file));
        trial.attempt(fmt::format("{} {}, for a {}", file, damage.description,
                                  mode == OpenMode::read_only ? "reader" : "writer"),
                      [&, &name = file] { inspector.inspect(name, damage, mode); });
      }
    }
  }
}

TEST_CASE("with any file damaged, each read is right or an error that names the file", "[damage]") {
  const Extent extent = Extent::from_environment();
  Trials trials;
  for (std::uint64_t seed = extent.first_seed; seed <= extent.last_seed; ++seed) {
    for (const bool is_killed : {false, true}) {
      trials.run(fmt::format("seed {}, {}", seed, is_killed ? "killed" : "closed"),
                 [&](const Trial& trial) {
                   damage_each_file(trial, seed, is_killed, extent.is_long ? 8 : 1);
                 });
    }
  }
  CHECK_THAT(trials.report(), Catch::Equals(""));
  CHECK(trials.count_of("refused at the opening") > 0);
  CHECK(trials.count_of("found by verify") > 0);
}

}  // namespace
}  // namespace stela::testing
