#pragma once

#include <span>
#include <string_view>

namespace stela::admin {

struct PageFile {
  /// Such as "/index.html".
  std::string_view path;
  std::string_view bytes;
};

/// What the build has embedded from the folder `page`.
std::span<const PageFile> page_files();

}  // namespace stela::admin
