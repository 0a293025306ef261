#pragma once

#include <string>

namespace perfloom::bench {

// A file that is whole after every write, so that a sweep which is killed keeps what it has finished.
class Sink {
 public:
  // Throws a Refusal unless it can be written.
  explicit Sink(const std::string& path);
  explicit Sink(int descriptor);
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink();

  // In a regular file, `ending` follows until the next call replaces it.
  void write(const std::string& text, const std::string& ending = "");

 private:
  std::string name_;
  int descriptor_;
  bool is_file_ = false;
  long length_ = 0;
};

}  // namespace perfloom::bench
