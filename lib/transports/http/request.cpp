#include "transports/http/request.hpp"

#include <algorithm>

#include <absl/strings/str_replace.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "transport/printable.hpp"

namespace stela::http {
namespace {

/// More is kept than is quoted, so that the cut does not leave half a secret unrecognised.
constexpr std::size_t kept_answer_bytes = 8192;
constexpr std::size_t quoted_answer_bytes = 300;
constexpr std::chrono::seconds longest_retry_after = std::chrono::hours(24);

std::size_t keep_start(char* bytes, std::size_t /*one*/, std::size_t size, void* answer) {
  std::string& kept = *static_cast<std::string*>(answer);
  kept.append(bytes, std::min(size, kept_answer_bytes - kept.size()));
  return size;
}

/// Those that decide where a request goes and what it says, or that would replace a callback.
bool is_reserved(CURLoption option) {
  constexpr std::array reserved{CURLOPT_URL,    CURLOPT_FOLLOWLOCATION, CURLOPT_NOSIGNAL,
                                CURLOPT_NOBODY, CURLOPT_HTTPGET,        CURLOPT_UPLOAD,
                                CURLOPT_POST,   CURLOPT_POSTFIELDSIZE,  CURLOPT_CONNECT_ONLY};
  return std::ranges::count(reserved, option) != 0;
}

}  // namespace

Verdict verdict_of(long status) {
  if (status / 100 == 2) return Verdict::accepted;
  if (status / 100 == 3) return Verdict::unavailable;
  switch (status) {
    case 400:
    case 413:
    case 415:
    case 422: return Verdict::rejected;
    case 401:
    case 403:
    case 404:
    case 407:
    case 410:
    case 429:
    case 502:
    case 503:
    case 504: return Verdict::unavailable;
    default: return Verdict::failed;
  }
}

Result<std::unique_ptr<Request>> Request::make(const Address& address,
                                               const WebhookOptions& options) {
  std::unique_ptr<Request> request(new Request);
  if (!request->handle_) return make_error(ErrorCode::io, "libcurl did not start");
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(request->handle(), option, value);
  };
  set(CURLOPT_PRIVATE, request.get());
  set(CURLOPT_ERRORBUFFER, request->error_.data());
  set(CURLOPT_WRITEFUNCTION, keep_start);
  set(CURLOPT_WRITEDATA, &request->answer_);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // a stop does not wait for a name to resolve
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_USERAGENT, "stela");
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(options.timeouts.connect.count()));
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(options.timeouts.answer.count()));
  // A proxy from the environment would reach its own loopback, not this machine's.
  if (address.is_loopback()) set(CURLOPT_PROXY, "");

  const Tls& tls = options.tls;
  set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  set(CURLOPT_SSL_VERIFYPEER, tls.verify ? 1L : 0L);
  set(CURLOPT_SSL_VERIFYHOST, tls.verify ? 2L : 0L);
  if (!tls.ca_file.empty()) {
    set(CURLOPT_CAINFO, tls.ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (!tls.certificate_file.empty()) {
    set(CURLOPT_SSLCERT, tls.certificate_file.c_str());
    set(CURLOPT_SSLKEY, tls.key_file.c_str());
    set(CURLOPT_KEYPASSWD, "");  // or an encrypted key would make OpenSSL prompt on the terminal
  }
  for (const auto& [name, value] : options.settings) STELA_TRY(request->apply(name, value));
  return request;
}

Result<void> Request::apply(const std::string& name, const std::string& value) {
  const auto refuse = [&](std::string_view why) {
    return make_error(ErrorCode::bad_input, "the libcurl option {} {}", excerpt(name), why);
  };
  const curl_easyoption* option = curl_easy_option_by_name(name.c_str());
  if (option == nullptr) return refuse("does not exist");
  if (is_reserved(option->id)) return refuse("is set by Stela");
  CURLcode code = CURLE_OK;
  if (option->type == CURLOT_STRING) {
    code = curl_easy_setopt(handle(), option->id, value.c_str());
  } else if (option->type == CURLOT_LONG || option->type == CURLOT_VALUES ||
             option->type == CURLOT_OFF_T) {
    const auto number = parse_number<long>(value);
    if (!number) return refuse("takes a number");
    code = option->type == CURLOT_OFF_T
               ? curl_easy_setopt(handle(), option->id, curl_off_t{*number})
               : curl_easy_setopt(handle(), option->id, *number);
  } else {
    return refuse("takes neither a number nor a string");
  }
  if (code == CURLE_OK) return {};
  return refuse(fmt::format("is refused: {}", curl_easy_strerror(code)));
}

Request& Request::of(CURL* handle) {
  char* request = nullptr;
  curl_easy_getinfo(handle, CURLINFO_PRIVATE, &request);
  return *reinterpret_cast<Request*>(request);
}

void Request::reset() {
  for (std::string& line : std::span(lines_).first(line_count_)) clear_scratch(line);
  line_count_ = 0;
  clear_scratch(body_);
  answer_.clear();
  messages.clear();
}

std::string& Request::new_line() {
  if (line_count_ == lines_.size()) lines_.emplace_back();
  return lines_[line_count_++];
}

void Request::add_header(std::string_view name, std::string_view value) {
  new_line().assign(name).append(value.empty() ? ";" : ": ").append(value);
}

void Request::omit_header(std::string_view name) { new_line().assign(name).append(":"); }

std::size_t Request::header_bytes() const {
  std::size_t bytes = 0;
  for (const std::string& line : std::span(lines_).first(line_count_)) bytes += line.size();
  return bytes;
}

void Request::seal(const std::string& url) {
  // libcurl only reads the list, so its links need no allocation each.
  links_.resize(line_count_);
  for (std::size_t index = 0; index < line_count_; ++index) {
    links_[index] = {lines_[index].data(), index + 1 < line_count_ ? &links_[index + 1] : nullptr};
  }
  if (url != url_) curl_easy_setopt(handle(), CURLOPT_URL, (url_ = url).c_str());
  curl_easy_setopt(handle(), CURLOPT_HTTPHEADER, links_.data());
  curl_easy_setopt(handle(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body_.size()));
  curl_easy_setopt(handle(), CURLOPT_POSTFIELDS, body_.c_str());
}

Outcome Request::outcome(CURLcode code, const std::vector<std::string>& secrets) const {
  // A final status counts even if the connection then broke, as it often does after a 413.
  long status = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  if (status < 200) {
    std::string why = error_.front() != '\0' ? error_.data() : curl_easy_strerror(code);
    // libcurl quotes a proxy's URL whole if it cannot use it, with the password.
    if (const auto quote = why.find('\''); why.starts_with("Unsupported proxy")) {
      why = why.substr(0, quote) + "its URL";
    }
    return Outcome::unavailable(printable(std::move(why)));
  }
  Outcome outcome{verdict_of(status)};
  if (outcome.verdict == Verdict::accepted) return outcome;
  outcome.error = fmt::format("HTTP {}", status);
  if (status / 100 == 3) outcome.error += ": redirects are not followed";
  if (outcome.verdict == Verdict::unavailable) {
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &seconds);
    outcome.retry_after = std::clamp(std::chrono::seconds(seconds), {}, longest_retry_after);
  } else if (std::string said(trimmed(answer_)); !said.empty()) {
    for (const std::string& secret : secrets) absl::StrReplaceAll({{secret, "***"}}, &said);
    outcome.error += ": " + printable(said.substr(0, quoted_answer_bytes));
  }
  return outcome;
}

}  // namespace stela::http
