#pragma once

#include <string_view>

#include <stela/base/context.hpp>

namespace stela {

/// This thread's stack of `ContextScope`s.
class Scopes {
 public:
  /// Null outside every scope.
  static const Context* context();
  static std::string_view tenant();

  /// `given`, with its empty fields taken from the scope. It borrows from both.
  static ContextView completed(const Context& given);
};

template <class To, class From>
To convert_context(const From& from) {
  To to;
  for (std::size_t index = 0; index < From::fields.size(); ++index) {
    to.*To::fields[index].member = from.*From::fields[index].member;
  }
  return to;
}

}  // namespace stela
