#include "bench/output/sink.hpp"

#include "bench/text.hpp"
#include "format/container.hpp"
#include "format/spool.hpp"

namespace perfloom::bench {

Sink::Sink(int descriptor) : name_("the console"), descriptor_(dup(descriptor)) {}

Sink::Sink(const std::string& path) : name_(path) {
  open_file();
  is_file_ = !pending_->is_stream();
  if (!is_file_) return;
  // Only a trial, since a launcher's SIGKILL during the first case would leave the hidden file behind.
  close(std::exchange(descriptor_, -1));
  pending_.reset();
  format::Magic magic{};
  format::File(path.c_str(), O_RDONLY).read(magic.data(), magic.size());
  if (magic == format::kFileMagic)
    throw Refusal("-o ", path, " would overwrite a profile. Choose another name.");
}

Sink::~Sink() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Sink::open_file() {
  if (pending_.emplace(name_).create())
    descriptor_ = open(pending_->name(), O_WRONLY | O_CLOEXEC | (pending_->is_stream() ? O_APPEND : 0));
  if (descriptor_ < 0) refuse(". Choose another place with -o.");
}

void Sink::refuse(const char* remedy) const {
  const int cause = errno;
  throw Refusal("cannot write ", name_, ": ", std::strerror(cause), remedy);
}

bool Sink::put(const std::string& text) const {
  if (is_file_ && lseek(descriptor_, length_, SEEK_SET) < 0) return false;
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t step = ::write(descriptor_, text.data() + done, text.size() - done);
    if (step <= 0) return false;
    done += static_cast<std::size_t>(step);
  }
  return true;
}

void Sink::begin(const std::string& text) { is_file_ ? void(beginning_ = text) : write(text); }

void Sink::write(const std::string& text, const std::string& ending) {
  if (!is_file_) return put(text) ? void() : refuse();
  const format::Uninterrupted step;
  const bool is_first = descriptor_ < 0;
  if (is_first) open_file();
  const std::string added = std::exchange(beginning_, "") + text;
  if (!put(added + ending) || !pending_->commit()) {
    // Back to the last whole state, which needs no new room.
    const int cause = errno;
    const bool is_whole =
        !is_first && ftruncate(descriptor_, length_ + std::ssize(ending_)) == 0 && put(ending_);
    errno = cause;
    refuse(is_whole ? ". It keeps the results up to here." : "");
  }
  length_ += std::ssize(added);
  ending_ = ending;
}

}  // namespace perfloom::bench
