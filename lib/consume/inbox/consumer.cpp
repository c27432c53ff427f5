#include <algorithm>

#include <stela/consume/consumer.hpp>

#include "base/event_rules.hpp"
#include "base/guarded.hpp"
#include "consume/inbox/dead_letter_post.hpp"
#include "consume/inbox/inbox_sink.hpp"
#include "consume/receiver.hpp"
#include "relay/relay_thread.hpp"
#include "store/tenancy.hpp"

namespace stela {

/// A running consumer: the source's thread, and a relay to each handler.
class ConsumerThread final : public consume::Receiver,
                             public std::enable_shared_from_this<ConsumerThread> {
 public:
  ConsumerThread(const Store& store, std::string name, std::shared_ptr<Source> source,
                 std::size_t handlers, const ConsumerOptions& options)
      : store_(non_owning(store)),
        name_(std::move(name)),
        source_(std::move(source)),
        arrivals_(std::make_shared<consume::Arrivals>(store_, source_, handlers, options)) {
    if (options.dead_letters)
      post_ = std::make_shared<consume::DeadLetterPost>(store_, options.dead_letters);
  }

  Result<void> start(std::vector<NamedHandler> handlers, const ConsumerOptions& options) {
    STELA_TRY(source_->open());
    if (post_) STELA_TRY(post_->open());
    for (NamedHandler& handler : handlers) STELA_TRY(start_inbox(std::move(handler), options));
    // Only now, since closing the store stops it from another thread.
    STELA_TRY(attach(store_, key(), shared_from_this()));
    fetching_.start("stela-consume", [self = shared_from_this()](const std::stop_token& stop) {
      self->arrivals_->end(
          result_of("the source", [&] { return self->source_->run(*self->arrivals_, stop); }));
    });
    if (!post_) return {};
    posting_.start("stela-dead", [self = shared_from_this()](const std::stop_token& stop) {
      self->post_->run(self->inboxes_, stop);
    });
    return {};
  }

  /// The source goes last, to pass on what the handlers have finished.
  Result<void> stop(Deadline deadline) {
    request_stop();
    Result<void> outcome;
    const auto join = [&](TaskThread& thread, std::string_view what, Deadline until) {
      thread.request_stop();
      if (thread.join(until) || !outcome) return;
      outcome =
          make_error(ErrorCode::timed_out, "the consumer \"{}\" abandoned its {}", name_, what);
    };
    join(posting_, "dead-letter transport", deadline);
    for (const Relay& inbox : inboxes_) {
      if (auto stopped = inbox.stop(deadline); !stopped) outcome = std::move(stopped);
    }
    constexpr std::chrono::seconds least_for_source(1);
    join(fetching_, "source",
         std::max(deadline, std::chrono::steady_clock::now() + least_for_source));
    arrivals_->end({});
    std::call_once(detached_, [&] { detach(store_, key()); });
    return outcome;
  }

  const std::string& name() const { return name_; }
  consume::Arrivals& arrivals() const { return *arrivals_; }
  const std::vector<Relay>& inboxes() const { return inboxes_; }

  consume::Reception reception() const override {
    consume::Reception reception = arrivals_->reception();
    reception.name = name_;
    return reception;
  }

  void on_commit() override {}
  void request_stop() override {
    posting_.request_stop();
    for (const Relay& inbox : inboxes_) RelayThread::of(inbox).request_stop();
  }
  void await_stop(Deadline deadline) override { (void)stop(deadline); }

 private:
  std::string key() const { return "consumer/" + name_; }

  Result<void> start_inbox(NamedHandler named, const ConsumerOptions& options) {
    STELA_TRY(check_name("handler's name", named.name));
    if (!named.handler.schemas().empty())
      STELA_TRY(register_types(store_, named.handler.schemas()));
    const std::string name = name_ + '/' + named.name;
    const std::size_t index = inboxes_.size();
    const auto feed = std::make_shared<consume::InboxFeed>(
        store_, name, arrivals_, index, options.upcasters.stored_types(named.handler.types()),
        options.max_parked_bytes);
    const auto sink =
        std::make_shared<consume::InboxSink>(store_, name, std::move(named.handler), feed, options);
    RelayPlan plan{.noun = "inbox",
                   .name = name,
                   .sink = sink,
                   .options = {.upcasters = options.upcasters,
                               .ordering = options.ordering,
                               .retry = options.retry},
                   .sidecar = sink,
                   .feed = feed,
                   .doorbell = arrivals_->doorbell(index),
                   .handler_meters = sink->meters()};
    if (post_) plan.on_dead_letter = [post = post_](const Publication& /*dead*/) { post->wake(); };
    inboxes_.push_back(STELA_TRY(RelayThread::start(store_, std::move(plan))));
    return {};
  }

  Store store_;
  std::string name_;
  std::shared_ptr<Source> source_;
  std::shared_ptr<consume::Arrivals> arrivals_;
  std::shared_ptr<consume::DeadLetterPost> post_;
  std::vector<Relay> inboxes_;
  std::once_flag detached_;
  TaskThread fetching_;
  TaskThread posting_;
};

Result<Consumer> Consumer::start(const Store& store, const std::string& name,
                                 std::shared_ptr<Source> source, std::vector<NamedHandler> handlers,
                                 const ConsumerOptions& options) {
  const auto refuse = [](std::string_view why) {
    return make_error(ErrorCode::bad_input, "{}", why);
  };
  STELA_TRY(check_name("consumer's name", name));
  STELA_TRY(Tenancy::refuse_bound(store, "consumer"));
  if (!source) return refuse("the source is null");
  if (handlers.empty()) return refuse("a consumer needs a handler");
  for (const NamedHandler& handler : handlers) {
    if (std::ranges::count(handlers, handler.name, &NamedHandler::name) > 1) {
      return refuse(fmt::format("two handlers are named \"{}\"", handler.name));
    }
  }
  if (options.remember_for.count() <= 0) return refuse("remember_for must be at least 1 s");
  if (options.max_unacknowledged == 0 || options.max_unacknowledged_bytes == 0) {
    return refuse("the limits on unacknowledged messages must be at least 1");
  }
  auto thread =
      std::make_shared<ConsumerThread>(store, name, std::move(source), handlers.size(), options);
  STELA_TRY(thread->start(std::move(handlers), options));
  return Consumer(store, std::move(thread));
}

Result<Consumer> Consumer::start(const Store& store, const std::string& name,
                                 std::shared_ptr<Source> source, Handler handler,
                                 const ConsumerOptions& options) {
  std::vector<NamedHandler> handlers;
  handlers.push_back({"default", std::move(handler)});
  return start(store, name, std::move(source), std::move(handlers), options);
}

Consumer& Consumer::operator=(Consumer&& other) noexcept {
  if (this != &other) {
    const Consumer replaced(std::move(*this));
    store_ = std::move(other.store_);
    thread_ = std::move(other.thread_);
  }
  return *this;
}

Consumer::~Consumer() {
  if (const auto stopped = stop(); !stopped) log(LogLevel::error, stopped.error().message);
}

const Outbox& Consumer::inbox(std::string_view handler) const {
  const std::string name = fmt::format("{}/{}", thread_->name(), handler);
  const auto found = std::ranges::find(thread_->inboxes(), name, &Outbox::name);
  if (found != thread_->inboxes().end()) return *found;
  throw Exception(make_error(ErrorCode::not_found, "there is no handler \"{}\"", name));
}

Result<ConsumerStatus> Consumer::status() const {
  std::vector<RelayStatus> inboxes;
  for (const Relay& inbox : thread_->inboxes()) inboxes.push_back(STELA_TRY(inbox.status()));
  ConsumerStatus status = thread_->arrivals().status();
  status.name = thread_->name();
  status.inboxes = std::move(inboxes);
  return status;
}

Result<ConsumerStatus> Consumer::drain(Deadline deadline) const {
  STELA_TRY(thread_->arrivals().wait_until_caught_up(deadline));
  for (const Relay& inbox : thread_->inboxes()) STELA_TRY(inbox.drain(deadline));
  return status();
}

Result<void> Consumer::wait(Deadline deadline) const {
  return thread_->arrivals().wait_until_ended(deadline);
}

Result<void> Consumer::stop() const { return stop(default_stop_deadline()); }

Result<void> Consumer::stop(Deadline deadline) const {
  return thread_ ? thread_->stop(deadline) : Result<void>();
}

}  // namespace stela
