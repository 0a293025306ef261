// Reading a file whole, or only its start.
#pragma once

#include <string>

#include "io/limits.hpp"

namespace perfloom {

// One buffer serves file after file, with four system calls for each.
class FileText {
 public:
  static constexpr std::size_t kPadding = 32;

  // The text is followed by kPadding zeros, and lasts until the next call. A pipe will do. Throws an Error
  // without the file's name.
  std::string_view read(const std::string& path, limits::Size limit);

  friend std::string read_text(const std::string& path, limits::Size limit);

 private:
  std::string bytes_ = std::string(std::size_t{128} << 10, '\0');
};

// For a single file; without a byte-order mark.
std::string read_text(const std::string& path, limits::Size limit);

// Enough to tell any format, without a byte-order mark. Empty unless it is a regular file that can be read.
constexpr std::size_t kOpeningBytes = std::size_t{64} << 10;
std::string opening_of(const std::string& path);

// In a handler: throws its exception again, with the file's name if it is an Error or a lack of memory.
[[noreturn]] void rethrow_naming(const std::string& path);

}  // namespace perfloom
