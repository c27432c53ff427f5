#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <stela/base/result.hpp>

namespace stela {

/// The text to import, mapped into memory so that it can be read more than once. A pipe, or text in
/// another encoding, is first copied to a temporary file.
class Input {
 public:
  /// `path` is "-" for standard input. An empty `encoding` is UTF-8.
  static Result<Input> open(const std::string& path, const std::string& encoding);

  /// Without a byte-order mark.
  std::string_view text() const { return text_; }

  /// The file's name without its folder, and with its extension in lower case. Empty for a pipe.
  const std::string& file_name() const { return file_name_; }

  /// Lines count from 1. It counts them, so it is for errors only.
  std::size_t line_at(std::size_t offset) const;
  /// `error`, with the file and the line before its message.
  Error locate(std::size_t offset, Error error) const;

  /// Lets go of the memory that reading has brought in. The text stays readable.
  void release_memory() const;

 private:
  Input() = default;

  std::shared_ptr<char> mapping_;
  std::size_t mapped_bytes_ = 0;
  std::string_view text_;
  std::string label_;
  std::string file_name_;
};

}  // namespace stela
