#pragma once

#include <optional>
#include <string>

#include "format/pending_file.hpp"

namespace perfloom::bench {

// A file that is whole after every write, so that a sweep which is killed keeps what it has finished. An
// earlier file stays until the first write.
class Sink {
 public:
  // Throws a Refusal unless it can be written.
  explicit Sink(const std::string& path);
  explicit Sink(int descriptor);
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink();

  // A regular file gets this only with the first write.
  void begin(const std::string& text);
  // In a regular file, `ending` follows until the next call replaces it.
  void write(const std::string& text, const std::string& ending = "");

 private:
  void open_file();
  [[nodiscard]] bool put(const std::string& text) const;
  [[noreturn]] void refuse(const char* remedy = "") const;

  std::string name_;
  int descriptor_ = -1;
  bool is_file_ = false;
  std::optional<format::PendingFile> pending_;
  std::string beginning_;
  std::string ending_;
  off_t length_ = 0;  // without the ending
};

}  // namespace perfloom::bench
