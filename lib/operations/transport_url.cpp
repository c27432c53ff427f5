#include "operations/transport_url.hpp"

#include <array>
#include <vector>

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace stela {
namespace {

std::shared_ptr<Transport> make_stdout(std::string_view rest) {
  return rest.empty() ? stdout_transport() : nullptr;
}

std::shared_ptr<Transport> make_file(std::string_view path) {
  if (path.starts_with("///")) path.remove_prefix(2);
  // What follows two slashes would be a host.
  if (path.empty() || path.starts_with("//")) return nullptr;
  return file_transport(std::string(path));
}

}  // namespace

std::span<const UrlScheme> core_url_schemes() {
  static const std::array<UrlScheme, 2> schemes{{
      {"-", "- for standard output", make_stdout},
      {"file:", "file:PATH", make_file},
  }};
  return schemes;
}

Result<std::shared_ptr<Transport>> transport_for(std::string_view url,
                                                 std::span<const UrlScheme> schemes) {
  std::vector<std::string_view> usages;
  for (const UrlScheme& scheme : schemes) {
    if (url.starts_with(scheme.prefix)) {
      if (auto transport = scheme.make(url.substr(scheme.prefix.size()))) return transport;
      return make_error(ErrorCode::bad_input, "the URL is not of the form {}", scheme.usage);
    }
    usages.push_back(scheme.usage);
  }
  const std::string_view scheme = url.substr(0, url.find(':'));
  const std::string problem =
      url.substr(scheme.size()).starts_with("://")
          ? fmt::format("there is no transport for {} URLs", excerpt(scheme))
          : "the destination is not a URL";
  return make_error(ErrorCode::bad_input, "{}; use {}", problem, fmt::join(usages, ", or "));
}

}  // namespace stela
