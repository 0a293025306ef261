#pragma once

#include <array>
#include <string_view>

#include "format/spool.hpp"

namespace perfloom::probe {

// The start of a file under /proc or /sys; empty if it cannot be read.
class ProcFile {
 public:
  explicit ProcFile(const char* path) {
    const ssize_t bytes = format::File(path, O_RDONLY).read(text_.data(), text_.size() - 1);
    size_ = static_cast<std::size_t>(std::max<ssize_t>(bytes, 0));
  }

  [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }

  // What follows `label`, up to the next NUL; empty if there is no such label.
  [[nodiscard]] const char* after(std::string_view label) const {
    const std::size_t at = text().find(label);
    return at == std::string_view::npos ? "" : &text_[at + label.size()];
  }

 private:
  std::array<char, 8192> text_{};
  std::size_t size_;
};

}  // namespace perfloom::probe
