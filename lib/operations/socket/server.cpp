#include "operations/socket/server.hpp"

#include <cerrno>
#include <mutex>
#include <poll.h>
#include <sys/socket.h>
#include <vector>

#include "base/guarded.hpp"
#include "base/task_thread.hpp"
#include "operations/socket/session.hpp"
#include "store/companion.hpp"

namespace stela::operator_socket {
namespace {

/// Each has a thread, so that none waits for another.
struct Client {
  explicit Client(FileDescriptor socket) : link(std::move(socket)) {}

  Link link;
  TaskThread thread;
};

class Server final : public Companion, public std::enable_shared_from_this<Server> {
 public:
  Server(const Store& store, FileDescriptor listener)
      : store_(non_owning(store)), listener_(std::move(listener)) {}

  void start() {
    thread_.start("stela-socket", [self = shared_from_this()](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        call_guarded("the operator's socket", [&] { self->accept_client(); });
      }
    });
  }

  void on_commit() override {}

  void request_stop() override {
    const std::lock_guard lock(mutex_);
    thread_.request_stop();
    remove_from(folder_of(store_));
    ::shutdown(listener_.get(), SHUT_RDWR);
    for (const auto& client : clients_) client->link.stop_receiving();
  }

  void await_stop(Deadline deadline) override {
    if (!thread_.join(deadline)) return;
    listener_ = FileDescriptor();
    for (const auto& client : std::exchange(clients_, {})) client->thread.join(deadline);
  }

 private:
  void accept_client() {
    pollfd caller{.fd = listener_.get(), .events = POLLIN, .revents = 0};
    ::poll(&caller, 1, -1);
    if ((caller.revents & POLLHUP) != 0) return thread_.request_stop();  // it has been shut down
    FileDescriptor socket(
        ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket) {
      admit(std::move(socket));
    } else if (errno != EAGAIN && !thread_.is_stopping()) {
      // Out of descriptors or memory. The caller still waits, so trying at once would spin.
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  void admit(FileDescriptor socket) {
    const std::lock_guard lock(mutex_);
    std::erase_if(clients_, [](const auto& client) { return client->thread.join({}); });
    if (thread_.is_stopping() || clients_.size() == max_clients) return;
    const auto client = std::make_shared<Client>(std::move(socket));
    client->thread.start("stela-operator", [store = store_, client](const std::stop_token&) {
      call_guarded("an operator's request", [&] { attend(store, client->link); });
      client->link.stop_receiving();
      client->link.stop_sending();
    });
    clients_.push_back(client);
  }

  Store store_;
  FileDescriptor listener_;
  TaskThread thread_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Client>> clients_;
};

Result<void> start_server(const Store& store) {
  const auto server = std::make_shared<Server>(store, STELA_TRY(listen_in(folder_of(store))));
  server->start();
  Result<void> attached = attach(store, "socket", server);
  if (!attached) server->request_stop();
  return attached;
}

}  // namespace

void serve(const Store& store) {
  const StoreOptions& options = options_of(store);
  if (options.mode == OpenMode::read_only) return;
  remove_from(folder_of(store));  // what a crash has left
  if (!options.operator_socket) return;
  const Result<void> started = result_of("starting a thread", [&] { return start_server(store); });
  if (started) return;
  log(LogLevel::warning,
      fmt::format("the stela command cannot change the store while it is open: {}",
                  started.error().message));
}

}  // namespace stela::operator_socket
