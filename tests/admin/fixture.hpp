#pragma once

#include <array>
#include <sys/socket.h>

#include <stela/dashboard.hpp>

#include "base/errors.hpp"
#include "cli/cli.hpp"
#include "relay/fixture.hpp"
#include "support/bank.hpp"
#include "support/servers/server.hpp"

namespace stela::testing {

inline const std::string token = "a-token-for-the-tests";
inline const std::string bearer = "Authorization: Bearer " + token + "\r\n";

struct Reply {
  int status = 0;
  std::string head{};
  std::string body{};

  Json json() const { return Json::parse(body); }
};

/// Speaks HTTP by hand, so that it can say what no library would.
struct Client {
  Port port;

  /// `headers` are whole lines.
  Reply send(const std::string& line, std::string headers = bearer,
             const std::string& body = {}) const {
    if (headers.find("Host:") == std::string::npos) headers += "Host: " + port.address() + "\r\n";
    const std::string request =
        fmt::format("{} HTTP/1.1\r\n{}Connection: close\r\nContent-Length: {}\r\n\r\n{}", line,
                    headers, body.size(), body);
    const FileDescriptor socket = port.connect();
    REQUIRE(::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL) > 0);
    std::string reply;
    std::array<char, 65536> piece{};
    for (ssize_t size = 0; (size = ::recv(socket.get(), piece.data(), piece.size(), 0)) > 0;) {
      reply.append(piece.data(), size);
    }
    const std::size_t end = reply.find("\r\n\r\n");
    REQUIRE(end != std::string::npos);
    return {std::stoi(reply.substr(9)), reply.substr(0, end), reply.substr(end + 4)};
  }

  Json succeed(const std::string& line) const {
    const Reply reply = send(line);
    INFO(line << ": " << reply.body);
    REQUIRE(reply.status == 200);
    return reply.json();
  }
  Json get(const std::string& target) const { return succeed("GET /api/" + target); }
  Json post(const std::string& target) const { return succeed("POST /api/" + target); }
};

/// A store with a relay that rejects events of the type "Poison" until it is mended.
struct Service {
  TempFolder folder;
  Store store = open_store(folder, {.durability = Durability::buffered});
  std::shared_ptr<Scripted> transport = std::make_shared<Scripted>();

  Relay start_relay(const std::string& name) const {
    transport->answer_with([](const EventView& event, const std::stop_token& /*stop*/) {
      return event.type == "Poison" ? Outcome::rejected(std::string(event.data))
                                    : Outcome::accepted();
    });
    Relay relay = Relay::start(store, name, transport, {.retry = quick_retries}).value();
    relay.drain(patiently()).value();
    return relay;
  }

  Position add(std::string_view stream, const Event& event, Context context = {}) const {
    return store.append(stream, Expect::any, event, {.context = std::move(context)})->position;
  }
};

struct Served : Service, Client {
  Dashboard dashboard = Dashboard::start(store, {.port = port.number(),
                                                 .token = Secret::from_value(token),
                                                 .host_names = {"orders.internal"}})
                            .value();
};

}  // namespace stela::testing
