#include "transports/nats/settings.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>
#include <vector>

#include <absl/strings/str_split.h>

#include "base/event_rules.hpp"
#include "base/json_writer.hpp"
#include "base/pipe_signal_guard.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "transport/broker_options.hpp"
#include "transport/url.hpp"

namespace stela::nats_client {
namespace {

/// A write that blocks cannot be interrupted, so this also bounds how long a stop takes.
constexpr std::int64_t write_deadline_ms = 3000;

template <class Number, natsStatus (*set)(natsOptions*, Number)>
natsStatus set_number(natsOptions* config, const char* text) {
  const auto number = parse_number<Number>(text);
  return number >= 0 ? set(config, *number) : NATS_INVALID_ARG;
}

struct Setting {
  std::string_view name;
  natsStatus (*set)(natsOptions*, const char*);
  bool needs_tls = false;
};

constexpr std::array<Setting, 10> known_settings{{
    {"name", natsOptions_SetName},
    {"ping_interval", set_number<std::int64_t, natsOptions_SetPingInterval>},
    {"max_pings_out", set_number<int, natsOptions_SetMaxPingsOut>},
    {"io_buffer_size", set_number<int, natsOptions_SetIOBufSize>},
    {"write_deadline", set_number<std::int64_t, natsOptions_SetWriteDeadline>},
    {"ip_resolution_order", set_number<int, natsOptions_IPResolutionOrder>},
    {"inbox_prefix", natsOptions_SetCustomInboxPrefix},
    {"tls_hostname", natsOptions_SetExpectedHostname, true},
    {"ciphers", natsOptions_SetCiphers, true},
    {"cipher_suites", natsOptions_SetCipherSuites, true},
}};

/// nats.c makes the whole process ignore SIGPIPE, which is undone. Instead the signal is blocked
/// wherever a socket is written, and the client's threads inherit that.
void open_library() {
  static std::once_flag once;
  std::call_once(once, [] {
    const PipeSignalGuard guard;
    struct sigaction hosts{};
    ::sigaction(SIGPIPE, nullptr, &hosts);
    nats_Open(0);  // locks that spin only take time from the threads that hold them
    ::sigaction(SIGPIPE, &hosts, nullptr);
  });
}

Result<void> checked(std::string_view what, natsStatus status) {
  if (status == NATS_OK) return {};
  return make_error(ErrorCode::bad_input, "the NATS {} is bad: {}", what, describe(status));
}

Result<void> set_servers(natsOptions* config, const std::string& servers) {
  std::vector<std::string> urls;
  for (const Endpoint& server : STELA_TRY(parse_endpoints(servers))) {
    urls.push_back("nats://" + server.str(4222));
  }
  std::vector<const char*> texts(urls.size());
  std::ranges::transform(urls, texts.begin(), &std::string::c_str);
  return checked("address",
                 natsOptions_SetServers(config, texts.data(), static_cast<int>(texts.size())));
}

/// nats.c puts these between quotes as they are.
Result<std::string> json_escaped(const Secret& secret) {
  std::string quoted;
  JsonWriter(quoted).string(STELA_TRY(secret.reveal()));
  return quoted.substr(1, quoted.size() - 2);
}

Result<void> set_credentials(natsOptions* config, const NatsOptions& options) {
  const auto& [user, password] = options.credentials;
  const std::string& file = options.credentials_file;
  if (user.empty() == static_cast<bool>(password)) {
    return make_error(ErrorCode::bad_input, "NATS needs a user and a password together");
  }
  if (std::ranges::count(std::array{!!password, !!options.token, !file.empty()}, true) > 1) {
    return make_error(ErrorCode::bad_input,
                      "NATS takes only one of a password, a token and a credentials_file");
  }
  if (password) {
    const std::string name = STELA_TRY(json_escaped(Secret::from_value(user)));
    const std::string word = STELA_TRY(json_escaped(password));
    return checked("user", natsOptions_SetUserInfo(config, name.c_str(), word.c_str()));
  }
  if (options.token) {
    return checked("token",
                   natsOptions_SetToken(config, STELA_TRY(json_escaped(options.token)).c_str()));
  }
  if (file.empty()) return {};
  STELA_TRY(Secret::from_file(file).reveal());
  return checked("credentials_file",
                 natsOptions_SetUserCredentialsFromFiles(config, file.c_str(), nullptr));
}

Result<void> set_tls(natsOptions* config, const Tls& tls) {
  if (!tls.in_use()) return {};
  STELA_TRY(checked("TLS option", natsOptions_SetSecure(config, true)));
  STELA_TRY(checked("TLS option", natsOptions_SkipServerVerification(config, !tls.verify)));
  if (!tls.ca_file.empty()) {
    STELA_TRY(
        checked("TLS ca_file", natsOptions_LoadCATrustedCertificates(config, tls.ca_file.c_str())));
  }
  if (tls.certificate_file.empty()) return {};
  return checked("TLS certificate_file or key_file",
                 natsOptions_LoadCertificatesChain(config, tls.certificate_file.c_str(),
                                                   tls.key_file.c_str()));
}

Result<void> check_one_word(std::string_view what, const std::string& name) {
  if (name.empty()) return {};
  STELA_TRY(check_name(what, name));
  if (name.find_first_of(" .*>/\\") == std::string::npos) return {};
  return make_error(ErrorCode::bad_input, "the {} {} has a space or one of . * > / \\", what,
                    excerpt(name));
}

/// In place of the default, which prints. `Connection` asks for the last error.
void ignore_error(natsConnection*, natsSubscription*, natsStatus, void*) {}

}  // namespace

Result<void> check_subject(std::string_view subject, Wildcards wildcards) {
  STELA_TRY(check_name("NATS subject", subject));
  const auto refuse = [&](std::string_view why) {
    return make_error(ErrorCode::bad_input, "the NATS subject {} {}", excerpt(subject), why);
  };
  if (subject.find(' ') != std::string_view::npos) return refuse("has a space");
  bool has_ended = false;
  for (const absl::string_view token : absl::StrSplit(to_absl(subject), '.')) {
    if (token.empty()) return refuse("has an empty part");
    if (has_ended) return refuse("goes on after a >");
    has_ended = token == ">";
    if ((has_ended || token == "*") && wildcards == Wildcards::refused) {
      return refuse("has a wildcard, which only a source may have");
    }
  }
  return {};
}

Result<Config> make_config(const Target& target) {
  const NatsOptions& options = target.options;
  STELA_TRY(check_common_options(options));
  STELA_TRY(check_one_word("JetStream stream's name", options.create_stream));
  STELA_TRY(check_one_word("JetStream domain", options.domain));
  if (options.max_unacknowledged == 0 || options.max_unacknowledged > 60'000) {
    return make_error(ErrorCode::bad_input, "max_unacknowledged must be from 1 to 60000");
  }
  open_library();
  natsOptions* made = nullptr;
  STELA_TRY(checked("client", natsOptions_Create(&made)));
  Config config(made, natsOptions_Destroy);
  // A client that reconnects by itself would send what it has buffered after what it has lost.
  natsOptions_SetAllowReconnect(made, false);
  natsOptions_SetName(made, "stela");
  natsOptions_SetTimeout(made, options.timeouts.connect.count());
  natsOptions_SetWriteDeadline(made, write_deadline_ms);
  natsOptions_SetErrorHandler(made, ignore_error, nullptr);
  STELA_TRY(set_servers(made, target.servers));
  STELA_TRY(set_credentials(made, options));
  STELA_TRY(set_tls(made, options.tls));
  for (const auto& [name, value] : options.settings) {
    const auto* setting = std::ranges::find(known_settings, name, &Setting::name);
    if (setting == known_settings.end()) {
      return make_error(ErrorCode::bad_input, "there is no NATS setting {}", excerpt(name));
    }
    if (setting->needs_tls && !options.tls.in_use()) {
      return make_error(ErrorCode::bad_input, "the NATS setting {} needs TLS, which is off",
                        excerpt(name));
    }
    if (value.find_first_of("\"\\\r\n") != std::string::npos ||
        setting->set(made, value.c_str()) != NATS_OK) {
      return make_error(ErrorCode::bad_input, "the NATS setting {} has a bad value", excerpt(name));
    }
  }
  return config;
}

std::string describe(natsStatus status) {
  natsStatus last = NATS_OK;
  const char* recorded = nats_GetLastError(&last);
  std::string_view text = last == status && recorded != nullptr ? recorded : "";
  // It starts with a place in the client's source, as "(conn.c:12): ".
  if (text.starts_with('(')) text.remove_prefix(std::min(text.size(), text.find(')') + 3));
  return std::string(text.empty() ? natsStatus_GetText(status) : text);
}

}  // namespace stela::nats_client
