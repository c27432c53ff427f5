#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stela/transport/url.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace stela {
namespace {

constexpr std::string_view stdout_usage = "- for standard output";
constexpr std::string_view file_usage = "file:PATH";

Error not_of_form(std::string_view usage) {
  return make_error(ErrorCode::bad_input, "the URL is not of the form {}", usage);
}

Result<std::shared_ptr<Transport>> make_stdout(std::string_view url) {
  if (url != "-") return not_of_form(stdout_usage);
  return stdout_transport();
}

Result<std::shared_ptr<Transport>> make_file(std::string_view url) {
  std::string_view path = url.substr(url.find(':') + 1);
  if (path.starts_with("///")) path.remove_prefix(2);
  // What follows two slashes would be a host.
  if (path.empty() || path.starts_with("//")) return not_of_form(file_usage);
  return file_transport(std::string(path));
}

/// The `maker` of the scheme of `url`. `what` it makes, and the `role` of the URL, are for errors.
template <class Maker>
Result<Maker> find_maker(std::string_view url, std::span<const UrlScheme> schemes,
                         Maker UrlScheme::* maker, std::string_view what, std::string_view role) {
  std::vector<std::string_view> usages;
  for (const UrlScheme& scheme : schemes) {
    if (scheme.*maker == nullptr) continue;
    if (url.starts_with(scheme.prefix)) return scheme.*maker;
    if (usages.empty() || usages.back() != scheme.usage) usages.push_back(scheme.usage);
  }
  if (usages.empty()) return make_error(ErrorCode::bad_input, "this build has no {}", what);
  const std::string_view scheme = url.substr(0, url.find(':'));
  const std::string problem = url.substr(scheme.size()).starts_with("://")
                                  ? fmt::format("there is no {} for {} URLs", what, excerpt(scheme))
                                  : fmt::format("the {} is not a URL", role);
  return make_error(ErrorCode::bad_input, "{}; use {}", problem, fmt::join(usages, ", or "));
}

}  // namespace

UrlSchemes core_url_schemes() {
  return {{"-", stdout_usage, make_stdout}, {"file:", file_usage, make_file}};
}

Result<std::shared_ptr<Transport>> transport_for(std::string_view url,
                                                 std::span<const UrlScheme> schemes) {
  const auto make =
      STELA_TRY(find_maker(url, schemes, &UrlScheme::transport, "transport", "destination"));
  return make(url);
}

Result<std::shared_ptr<Source>> source_for(std::string_view url, const Membership& membership,
                                           std::span<const UrlScheme> schemes) {
  const auto make = STELA_TRY(find_maker(url, schemes, &UrlScheme::source, "source", "origin"));
  return make(url, membership);
}

Result<std::shared_ptr<Source>> follower_source_for(std::string_view url,
                                                    const Membership& membership,
                                                    std::span<const UrlScheme> schemes) {
  UrlSchemes logs(schemes.begin(), schemes.end());
  std::erase_if(logs, [](const UrlScheme& scheme) { return !scheme.feeds_followers; });
  return source_for(url, membership, logs);
}

}  // namespace stela
