#include <map>
#include <random>
#include <set>
#include <unordered_set>

#include <absl/strings/escaping.h>

#include "domain/program_id.hpp"
#include "domain/snapshots.hpp"
#include "support/bank.hpp"
#include "support/process.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

/// An account whose fold is chosen at compile time, as it would be by a new release.
template <int Factor>
struct Scaled {
  static constexpr auto category = "account";
  using Events = stela::Events<Deposited>;

  std::int64_t cents = 0;

  void apply(const Deposited& event) {
    ++applied;
    cents += Factor * event.cents();
  }
};

struct Versioned : Scaled<1> {
  static constexpr int snapshot_version = 1;
  auto members() { return std::tie(cents); }
};

/// Whether a snapshot that one build of the program took serves another.
bool serves(const detail::AggregateType& old_type, const detail::AggregateType& new_type,
            const std::string& new_program) {
  const Store store = memory_store();
  domain::Folded folded{old_type.make(), 5};
  Commit commit;
  domain::Snapshots(old_type, 1, "build 1").take(folded, {"", "account-1"}, commit);
  store.commit(commit).value();
  return domain::Snapshots(new_type, 1, new_program).load(store, {"", "account-1"}).version == 5;
}

/// Loads through a new repository. Returns the balance, and how many events it took.
template <class State>
std::pair<std::int64_t, int> load_cold(const Store& store) {
  applied = 0;
  const std::int64_t cents = Repository<State>(store).load("1").value()->cents;
  store.commit({}).value();  // after any snapshot
  return {cents, applied};
}

using Loads = std::pair<std::int64_t, int>;

Store store_with_deposits(int count) {
  Store store = memory_store();
  store.append("account-1", 0, std::vector(count, deposited(1))).value();
  return store;
}

enum class Colour : std::uint8_t { red, green };
struct Line {
  std::string sku;
  int count = 0;
  bool operator==(const Line&) const = default;
};
struct Everything {
  bool flag = false;
  std::int64_t number = 0;
  std::uint64_t large = 0;
  double real = 0;
  Colour colour{};
  Time time{};
  std::optional<std::string> note;
  std::vector<Line> lines;
  std::map<std::string, std::set<int>> index;
  std::variant<std::monostate, int, Line> choice;
  std::array<std::int8_t, 2> pair{};
  bool operator==(const Everything&) const = default;
};

struct Tree {
  std::vector<Tree> children;
};
struct WithArray {
  int values[3];
};
struct WithView {
  std::string_view text;
};
struct Derived : Line {
  int more;
};

struct Inheriting : Wallet {
  int more = 0;
};
struct Copying : AggregateRoot {
  int cents = 0;
  auto members() { return std::tuple(cents); }
};
struct Counted : std::vector<int> {
  int total = 0;
};
struct Team {
  int size = 0;
  int members() const { return size; }
};

static_assert(!Plain<Inheriting> && !Plain<Copying> && !Plain<Counted> && Plain<Team>);
static_assert(Plain<Everything> && Plain<Account> && Plain<Wallet>);
static_assert(!Plain<Tree> && !Plain<WithArray> && !Plain<WithView> && !Plain<Derived>);
static_assert(!Plain<std::shared_ptr<int>> && !Plain<std::optional<std::optional<int>>>);

}  // namespace

TEST_CASE("snapshots are taken by commands and by loads, and spare the events before them") {
  const Store store = memory_store();
  const Repository<Account> accounts(store);
  for (int count = 0; count < 105; ++count) accounts.execute("1", Deposit{1}).value();
  CHECK(load_cold<Account>(store) == Loads{105, 5});
  store.append("account-1", 105, std::vector(200, deposited(1))).value();
  CHECK(load_cold<Account>(store) == Loads{305, 205});
  CHECK(load_cold<Account>(store) == Loads{305, 0});
}

TEST_CASE("after a change of the fold, the state equals a full replay") {
  const Store store = store_with_deposits(150);
  CHECK(load_cold<Scaled<1>>(store) == Loads{150, 150});
  CHECK(load_cold<Scaled<1>>(store) == Loads{150, 0});
  CHECK(load_cold<Scaled<2>>(store) == Loads{300, 150});
  CHECK(load_cold<Scaled<1>>(store) == Loads{150, 0});

  // A fold that changes within one type comes in another build.
  const auto type = detail::type_of<Account>();
  CHECK(serves(type, type, "build 1"));
  CHECK_FALSE(serves(type, type, "build 2"));
  const std::string linked = Process({"readelf", "--notes", program("test-domain")}).wait().out;
  CHECK_THAT(linked, Catch::Contains(absl::BytesToHexString(domain::program_id().substr(0, 8))));
}

TEST_CASE("a snapshot_version keeps snapshots across builds, until it is raised") {
  const auto type = detail::type_of<Versioned>();
  auto raised = type;
  raised.snapshot_version = 2;
  CHECK(serves(type, type, "build 2"));
  CHECK_FALSE(serves(type, raised, "build 1"));
}

TEST_CASE("a damaged snapshot is ignored, and so is one that is ahead of its stream") {
  const Store store = store_with_deposits(150);
  load_cold<Account>(store);
  const std::string key = ended("account-1") + typeid(Account).name();
  const std::string good = store.get("stela.snapshots", key)->value();
  for (std::size_t byte = 0; byte < good.size(); ++byte) {
    std::string flipped = good;
    flipped[byte] ^= 1;
    for (const std::string& bad : {flipped, good.substr(0, byte)}) {
      store.commit(Commit().put("stela.snapshots", key, bad)).value();
      REQUIRE(load_cold<Account>(store) == Loads{150, 150});
    }
  }
  const Store shorter = store_with_deposits(3);
  shorter.commit(Commit().put("stela.snapshots", key, good)).value();
  CHECK(load_cold<Account>(shorter) == Loads{3, 3});
}

TEST_CASE("plain values come back as they were, and no cut of their bytes passes for one") {
  std::mt19937_64 random(1);
  const auto number = [&] { return random() >> random() % 64; };
  const auto text = [&] { return std::string(number() % 300, static_cast<char>(random())); };
  for (int round = 0; round < 500; ++round) {
    const Everything value{.flag = round % 2 == 0,
                           .number = ~static_cast<std::int64_t>(number()),
                           .large = number(),
                           .real = static_cast<double>(number()) / 7,
                           .colour = Colour::green,
                           .time = Time(Time::duration(number())),
                           .note = round % 3 == 0 ? std::optional(text()) : std::nullopt,
                           .lines = {{text(), static_cast<int>(number())}},
                           .index = {{text(), {1, -round}}, {text(), {}}},
                           .choice = Line{"x", INT32_MIN},
                           .pair = {-128, 127}};
    const std::string bytes = detail::encode_plain(value);
    Everything read;
    REQUIRE(detail::decode_plain(bytes, read));
    REQUIRE(read == value);
    REQUIRE_FALSE(detail::decode_plain(bytes.substr(0, random() % bytes.size()), read));
  }
}

TEST_CASE("plain values are standard CBOR") {
  using namespace std::string_literals;
  // From the examples of RFC 8949.
  CHECK(detail::encode_plain(1'000'000) == "\x1a\x00\x0f\x42\x40"s);
  CHECK(detail::encode_plain(-1000) == "\x39\x03\xe7");
  CHECK(detail::encode_plain(1.1) == "\xfb\x3f\xf1\x99\x99\x99\x99\x99\x9a");
  CHECK(detail::encode_plain(std::tuple("IETF"s, true, std::optional<int>())) ==
        "\x83\x64IETF\xf5\xf6");
}

TEST_CASE("equal unordered containers give equal bytes") {
  CHECK(detail::encode_plain(std::unordered_set{1, 2, 3}) ==
        detail::encode_plain(std::unordered_set{3, 2, 1}));
}

TEST_CASE("a row's struct may gain members at its end, and any other shape is an error") {
  struct Longer {
    std::string sku;
    int count = 0;
    std::string unit = "piece";
  };
  const Store store = memory_store();
  Commit commit;
  Table<Line>{"lines"}.put(commit, "old", {"pen", 300});
  Table<Longer>{"lines"}.put(commit, "new", {"ink", 2, "litre"});
  store.commit(commit).value();
  CHECK(Table<Longer>{"lines"}.get(store, "old").value()->unit == "piece");
  CHECK(Table<Line>{"lines"}.get(store, "new").value() == Line{"ink", 2});
  CHECK(code_of(Table<std::pair<int, int>>{"lines"}.get(store, "old")) == ErrorCode::unreadable);
  CHECK(code_of(Table<std::pair<std::string, std::int8_t>>{"lines"}.get(store, "old")) ==
        ErrorCode::unreadable);
}
