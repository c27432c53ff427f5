#include <csignal>
#include <filesystem>
#include <future>
#include <list>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <stela/relay/relay.hpp>

#include "cli/cli.hpp"
#include "operations/socket/client.hpp"
#include "operations/socket/link.hpp"
#include "operations/socket/server.hpp"

using namespace stela;
using namespace stela::testing;
using namespace stela::operator_socket;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace {

Request appending(std::string data = "1") {
  return {"append", Arguments().add("stream", "s").add("type", "T").add("data", std::move(data))};
}

Answer ask_at(const std::string& folder, const Request& request,
              std::chrono::milliseconds patience = 60s) {
  const auto ignore = [](std::string_view) {};
  return ask(folder, request, {.report = ignore, .patience = patience});
}

/// Stands in for a service, so that it can fail at a chosen point.
struct Impostor : Cli {
  FileDescriptor listener = listen_in(folder.path()).value();

  Link take_request() const {
    int socket = -1;
    wait_until(
        [&] { return (socket = ::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK)) >= 0; });
    Link link{FileDescriptor(socket)};
    link.receive(patiently()).value();
    return link;
  }
};

}  // namespace

TEST_CASE("a request is decoded whole or refused") {
  const std::string bytes = encode(appending(std::string("a\0\xff", 3)));
  CHECK(decode_request(bytes)->arguments.text("data") == std::string("a\0\xff", 3));
  CHECK_FALSE(decode_request(bytes + 'x'));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_FALSE(decode_request(bytes.substr(0, size)));
  }
  CHECK(code_of(decode_request("stela 1\n\1x\xff\xff\xff\x7f")) == ErrorCode::limit_exceeded);
  const Reply conflict{.kind = Reply::Kind::ended, .outcome = Error{ErrorCode::conflict, "no", 7}};
  CHECK(decode_reply(encode(conflict))->outcome.error().current_version == Version(7));
}

TEST_CASE_METHOD(Cli, "the socket is its owner's, and lasts as long as the store is open") {
  if (GENERATE(false, true)) db = folder / std::string(200, 'd');
  const std::string socket = db + "/stela.sock";
  const mode_t usual = ::umask(0);
  const Store store = Store::open(db).value();
  ::umask(usual);
  CHECK(fs::status(socket).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(ask_at(db, appending()).outcome);
  store.close().value();
  CHECK_FALSE(fs::exists(socket));

  const Store quiet = Store::open(db, {.operator_socket = false}).value();
  CHECK(code_of(ask_at(db, appending()).outcome) == ErrorCode::not_found);
  CHECK(quiet.position() == 1);
}

TEST_CASE_METHOD(Cli, "a forked child that lets go of a store leaves it to its parent") {
  std::optional<Store> store = Store::open(db).value();
  const bool closes = GENERATE(false, true);
  const pid_t child = ::fork();
  if (child == 0) {
    if (closes) (void)store->close();
    store.reset();
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(ask_at(db, appending()).outcome);
  CHECK(store->position() == 1);
}

TEST_CASE_METHOD(Cli, "a store opens where no socket can be made") {
  Store::open(db)->close().value();
  fs::create_directory(db + "/stela.sock");
  CHECK(Store::open(db)->append("s", 0, event_with("1")));
}

TEST_CASE_METHOD(Cli, "another user is refused, even if the socket's mode lets them in") {
  if (::geteuid() != 0) {
    WARN("SKIPPED: only root can act as another user");
    return;
  }
  const Store store = Store::open(db).value();
  for (const std::string& path : {folder.path(), db}) fs::permissions(path, fs::perms::all);
  if (GENERATE(false, true)) fs::permissions(db + "/stela.sock", fs::perms::all);
  const Answer answer = std::async(std::launch::async, [&] {
                          ::syscall(SYS_setresuid, -1, 65534, -1);  // for this thread alone
                          return ask_at(db, appending());
                        }).get();
  CHECK(code_of(answer.outcome) == ErrorCode::refused);
  CHECK(store.position() == 0);
}

TEST_CASE_METHOD(Cli, "idle, vanished and confused clients hold up nobody") {
  const Store store = Store::open(db).value();
  Commit many;
  for (int event = 0; event < 100; ++event) many.append("s", Expect::any, event_with("1"));
  store.commit(many).value();
  Relay::start(store, "default", std::make_shared<MemoryTransport>())->drain(patiently()).value();

  const Link idle = Link::connect(db).value();
  const Link deaf = Link::connect(db).value();
  Request lengthy{"outbox/show"};
  for (int line = 0; line < 20'000; ++line) lengthy.arguments.add("position", "1");
  deaf.send(encode(lengthy), patiently()).value();
  Link::connect(db)->send(encode(lengthy), patiently()).value();
  Link confused = Link::connect(db).value();
  confused.send("GET / HTTP/1.1", patiently()).value();
  CHECK(code_of(decode_reply(*confused.receive(patiently()))->outcome) == ErrorCode::bad_input);
  CHECK(code_of(ask_at(db, {"nonsense"}).outcome) == ErrorCode::bad_input);
  CHECK(code_of(ask_at(db, appending(std::string(max_message_bytes, '1'))).outcome) ==
        ErrorCode::limit_exceeded);
  CHECK(ask_at(db, appending()).outcome);

  std::list<Link> crowd;
  for (std::size_t client = 0; client < max_clients; ++client) crowd.push_back(*Link::connect(db));
  CHECK(code_of(ask_at(db, appending()).outcome) == ErrorCode::busy);
  CHECK_THAT(run({"health", db}).out,
             Catch::Contains("Not ready") && Catch::Contains("not answer"));
  // A close that waited for them would time out, since a read is under way.
  CHECK(store.close(Deadline::clock::now() + 20s));
  CHECK(store.position() == 101);
}

TEST_CASE_METHOD(Impostor, "a request whose client has given up can no longer be started") {
  const Answer answer = ask_at(folder.path(), appending(), 10ms);
  CHECK_FALSE(answer.started);
  CHECK(code_of(answer.outcome) == ErrorCode::timed_out);
  CHECK_FALSE(take_request().send(encode(Reply{}), patiently()));
}

TEST_CASE_METHOD(Impostor, "a write whose outcome is unknown is not repeated") {
  Process client(command({"append", folder.path(), "s", "T"}));
  take_request().send(encode(Reply{}), patiently()).value();
  const Finished finished = client.wait();
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, Catch::Contains("may or may not"));
  CHECK_FALSE(fs::exists(folder / "stela.lock"));
}

TEST_CASE_METHOD(Impostor, "an interrupted command tells the service, and awaits its last word") {
  Process client(command({"compact", folder.path(), "--json"}));
  const Link link = take_request();
  for (const Reply& reply : {Reply{}, Reply{Reply::Kind::progress, "working", 0.5}}) {
    link.send(encode(reply), patiently()).value();
  }
  // Its output is flushed only once it is large, and shows that the client has read so far.
  link.send(encode(Reply{Reply::Kind::report, std::string(100'000, '1')}), patiently()).value();
  wait_until([&] { return !client.out().empty(); });
  client.signal(SIGINT);
  wait_until([&] { return link.is_hung_up(); });
  const Reply last{.kind = Reply::Kind::ended, .outcome = Error{ErrorCode::closed, "half done"}};
  link.send(encode(last), patiently()).value();
  CHECK_THAT(client.wait().err, Catch::Contains("half done"));
}
