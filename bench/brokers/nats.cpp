#include <atomic>
#include <nats/nats.h>
#include <thread>

#include <stela/nats.hpp>

#include "brokers/broker.hpp"
#include "cloudevents/binding.hpp"
#include "harness/check.hpp"
#include "support/servers/server.hpp"

namespace stela::bench {
namespace {

void check_status(natsStatus status) { check(status == NATS_OK, natsStatus_GetText(status)); }

/// nats.c's own JetStream interface.
class Client {
 public:
  explicit Client(const std::string& address) {
    check_status(natsConnection_ConnectTo(&connection_, ("nats://" + address).c_str()));
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = options.PublishAsync.StallWait = 60'000;
    options.PublishAsync.MaxPending = 8000;  // as many as the transport has in flight
    options.PublishAsync.ErrHandlerClosure = &failures;
    options.PublishAsync.ErrHandler = [](jsCtx*, jsPubAckErr*, void* count) {
      ++*static_cast<std::atomic<std::uint64_t>*>(count);
    };
    check_status(natsConnection_JetStream(&jetstream, connection_, &options));
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    jsCtx_Destroy(jetstream);
    natsConnection_Destroy(connection_);
  }

  jsCtx* jetstream = nullptr;
  std::atomic<std::uint64_t> failures = 0;

 private:
  natsConnection* connection_ = nullptr;
};

class Nats final : public Broker {
 public:
  void new_topic() override {
    const Client client(address());
    js_DeleteStream(client.jetstream, stream, nullptr, nullptr);
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    const char* only_subject = subject;
    config.Name = stream;
    config.Subjects = &only_subject;
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    check_status(js_AddStream(nullptr, client.jetstream, &config, nullptr, nullptr));
  }

  void interrupt(Seconds outage) override {
    server_.kill();
    std::this_thread::sleep_for(outage);
    server_.start();
  }

  std::shared_ptr<Transport> transport() override { return nats(address(), subject); }
  std::shared_ptr<Transport> pipelined_transport() override {
    return nats(address(), subject, {.pipeline = true});
  }

  void send_bare(std::span<const BareMessage> messages) override {
    Client client(address());
    std::string id;
    for (const BareMessage& message : messages) {
      natsMsg* packet = nullptr;
      check_status(natsMsg_Create(&packet, subject, nullptr, message.body.data(),
                                  static_cast<int>(message.body.size())));
      id.assign(message.identity).append("/").append(subject);
      check_status(natsMsgHeader_Set(packet, "Nats-Msg-Id", id.c_str()));
      check_status(natsMsgHeader_Set(packet, "Content-Type", structured_content_type.data()));
      check_status(js_PublishMsgAsync(client.jetstream, &packet, nullptr));
    }
    check_status(js_PublishAsyncComplete(client.jetstream, nullptr));
    check_count("messages refused", client.failures, 0);
  }

  std::uint64_t messages_taken() override {
    jsStreamInfo* info = nullptr;
    check_status(js_GetStreamInfo(&info, Client(address()).jetstream, stream, nullptr, nullptr));
    const std::uint64_t taken = info->State.Msgs;
    jsStreamInfo_Destroy(info);
    return taken;
  }

  std::shared_ptr<Source> source() override {
    return nats_source(address(), subject, Membership::group("bench"));
  }

 private:
  static constexpr const char* stream = "BENCH";
  static constexpr const char* subject = "bench";

  std::string address() const { return server_.port().address(); }

  testing::NatsServer server_;
};

}  // namespace

BrokerKind nats_broker() {
  return {"nats", [] { return std::unique_ptr<Broker>(std::make_unique<Nats>()); }, 400'000, 20'000,
          200'000};
}

}  // namespace stela::bench
