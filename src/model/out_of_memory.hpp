#pragma once

#include <new>
#include <stdexcept>
#include <string>

namespace perfloom {

// No Error, because it is no fault of one file, and so `--keep-going` must not pass over it.
class OutOfMemory : public std::bad_alloc {
 public:
  // `file` is the one being read, if any.
  explicit OutOfMemory(const std::string& file = "")
      : message_((file.empty() ? "memory ran out" : file + ": memory ran out while reading it") +
                 ". Give fewer or smaller inputs, or allow more memory (`ulimit -v`, or the job's limit).") {}

  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // which is copied without throwing
};

}  // namespace perfloom
