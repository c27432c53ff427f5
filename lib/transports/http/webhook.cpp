#include <mutex>

#include <absl/cleanup/cleanup.h>

#include "base/text.hpp"
#include "transport/backoff.hpp"
#include "transport/broker_options.hpp"
#include "transports/http/composer.hpp"
#include "transports/tls_files.hpp"

namespace stela::http {
namespace {

/// After this many refusals in a row, the relay had better look at them before more is sent.
constexpr std::size_t most_refusals_in_a_row = 16;
/// Near 1 MiB libcurl says that it is out of memory, which would be an outage without end.
constexpr std::size_t most_header_bytes = 512 << 10;

/// libcurl reads the files only as it connects.
Result<void> check_tls_files(const WebhookOptions& options) {
  Tls tls = options.tls;
  if (!tls.in_use()) return {};
  for (const auto& [name, value] : options.settings) {
    const curl_easyoption* option = curl_easy_option_by_name(name.c_str());
    // Only libcurl is given the password of an encrypted key.
    if (option != nullptr && option->id == CURLOPT_KEYPASSWD) tls.certificate_file.clear();
  }
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free);
  return context ? load_tls_files(context.get(), tls) : tls_error("library");
}

/// Keeps a number of requests under way. One thread at a time may use it.
class Poster {
 public:
  Poster(const Address& address, const WebhookOptions& options)
      : address_(address), options_(options), composer_(address, options) {}

  const std::string& topic() const { return composer_.topic(); }

  /// Thread-safe.
  Result<void> check(std::string_view topic) const {
    if (composer_.can_reach(topic)) return {};
    return make_error(ErrorCode::bad_input, "{} is not a path such as /orders, as HTTP needs",
                      excerpt(topic));
  }

  Result<void> open(const Sender& sender) {
    STELA_TRY(check_common_options(options_));
    STELA_TRY(check_tls_files(options_));
    STELA_TRY(composer_.refresh_secrets());
    composer_.name_sender(sender);
    if (!multi_) multi_.reset(curl_multi_init());
    if (!multi_) return make_error(ErrorCode::io, "libcurl did not start");
    // By default the pool shrinks with the requests under way, which would close connections.
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(options_.concurrency));
    while (requests_.size() < options_.concurrency) {
      requests_.push_back(STELA_TRY(Request::make(address_, options_)));
      idle_.push_back(requests_.back().get());
    }
    return {};
  }

  void send(std::span<Message> batch, const std::stop_token& stop) {
    const absl::Cleanup abandon_the_rest = [this] { abandon(); };
    enqueue(batch);
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_.get()); });
    for (Deadline give_up = Deadline::max(); Deadline::clock::now() < give_up;) {
      if (stop.stop_requested()) {
        give_up = std::min(give_up, Deadline::clock::now() + stop_grace);
      } else {
        launch();
      }
      if (idle_.size() == requests_.size()) return;
      int under_way = 0;
      curl_multi_perform(multi_.get(), &under_way);
      if (!collect()) curl_multi_poll(multi_.get(), nullptr, 0, 250, nullptr);
    }
  }

 private:
  void enqueue(std::span<Message> batch) {
    const Result<void> revealed = composer_.refresh_secrets();
    for (Message& message : batch) {
      if (const Result<void> ready = revealed ? check(message.topic) : revealed; ready) {
        waiting_.push_back(&message);
      } else {
        message.outcome = Outcome::unavailable(ready.error().message);
      }
    }
  }

  void launch() {
    while (!is_held_back_ && !idle_.empty() && !(suspects_.empty() && waiting_.empty())) {
      Request& request = *idle_.back();
      composer_.fill(request, suspects_.empty() ? waiting_ : suspects_, suspects_.empty());
      idle_.pop_back();
      if (const std::size_t bytes = request.header_bytes(); bytes > most_header_bytes) {
        settle(request,
               Outcome::unsendable(fmt::format("the headers need {} bytes, and the limit is {}",
                                               bytes, most_header_bytes)));
      } else if (const CURLMcode code = curl_multi_add_handle(multi_.get(), request.handle())) {
        settle(request, Outcome::unavailable(curl_multi_strerror(code)));
      }
    }
  }

  /// Whether any request has ended.
  bool collect() {
    const std::size_t idle_before = idle_.size();
    int left = 0;
    while (const CURLMsg* news = curl_multi_info_read(multi_.get(), &left)) {
      Request& request = Request::of(news->easy_handle);
      settle(request, request.outcome(news->data.result, composer_.secrets()));
    }
    return idle_.size() != idle_before;
  }

  void settle(Request& request, const Outcome& outcome) {
    curl_multi_remove_handle(multi_.get(), request.handle());
    idle_.push_back(&request);
    const Verdict verdict = outcome.verdict;
    const bool is_refusal = verdict == Verdict::rejected || verdict == Verdict::failed;
    if (is_refusal && request.messages.size() > 1) {
      // Sending them one by one finds the culprit, and spares the others.
      suspects_.insert(suspects_.end(), request.messages.begin(), request.messages.end());
      return;
    }
    for (Message* message : request.messages) message->outcome = outcome;
    refusals_in_a_row_ = is_refusal ? refusals_in_a_row_ + 1 : 0;
    is_held_back_ |=
        verdict == Verdict::unavailable || refusals_in_a_row_ == most_refusals_in_a_row;
  }

  void abandon() {
    if (idle_.size() != requests_.size()) {
      idle_.clear();
      for (const auto& request : requests_) {
        curl_multi_remove_handle(multi_.get(), request->handle());
        idle_.push_back(request.get());
      }
    }
    waiting_.clear();
    suspects_.clear();
    refusals_in_a_row_ = 0;
    is_held_back_ = false;
  }

  const Address& address_;
  const WebhookOptions& options_;
  Composer composer_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
  std::vector<std::unique_ptr<Request>> requests_;
  std::vector<Request*> idle_;

  std::deque<Message*> waiting_;
  /// The events of refused batches.
  std::deque<Message*> suspects_;
  std::size_t refusals_in_a_row_ = 0;
  /// No further request is started for this batch.
  bool is_held_back_ = false;
};

class Webhook final : public Transport {
 public:
  Webhook(std::string_view url, WebhookOptions options)
      : options_(std::move(options)), address_(resolve(url, options_)) {
    if (address_) poster_.emplace(*address_, options_);
  }

  Destination destination() const override { return {"http", poster_ ? poster_->topic() : ""}; }

  // Requests overtake each other, so a batch must hold one event of each stream.
  BatchLimits limits() const override {
    const std::size_t under_way = options_.batch * options_.concurrency;
    return {.max_events = std::clamp<std::size_t>(4 * under_way, 1000, 20'000),
            .max_bytes = 4 << 20};
  }

  Result<void> check(std::string_view topic) const override {
    if (!address_) return address_.error();
    return poster_->check(topic);
  }

  Result<void> open(const Sender& sender) override {
    if (!address_) return address_.error();
    // Counted and thread-safe. It is never undone, since the host may use libcurl too.
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started != CURLE_OK) return Error{ErrorCode::io, curl_easy_strerror(started)};
    const std::lock_guard lock(mutex_);
    return poster_->open(sender);
  }

  void send(std::span<Message> batch, std::stop_token stop) override {
    const std::lock_guard lock(mutex_);
    poster_.value().send(batch, stop);
  }

 private:
  WebhookOptions options_;
  Result<Address> address_;
  /// Relays may share a transport.
  std::mutex mutex_;
  std::optional<Poster> poster_;
};

}  // namespace
}  // namespace stela::http

std::shared_ptr<stela::Transport> stela::webhook(std::string_view url, WebhookOptions options) {
  return std::make_shared<http::Webhook>(url, std::move(options));
}
