#include "bench/output/sink.hpp"

#include <sys/stat.h>

#include "bench/text.hpp"
#include "format/container.hpp"
#include "format/spool.hpp"

namespace perfloom::bench {

Sink::Sink(int descriptor) : name_("the console"), descriptor_(dup(descriptor)) {}

Sink::Sink(const std::string& path)
    : name_(path), descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0)
    throw Refusal("cannot write ", path, ": ", std::strerror(errno), ". Choose another place with -o.");
  struct stat file {};
  is_file_ = fstat(descriptor_, &file) == 0 && S_ISREG(file.st_mode);
  format::Magic magic{};
  if (is_file_) format::File(path.c_str(), O_RDONLY).read(magic.data(), magic.size());
  if (magic == format::kFileMagic)
    throw Refusal("-o ", path, " would overwrite a profile. Choose another name.");
  // Now, or a run that is stuck in its first case would leave an earlier run's results as its own.
  if (is_file_ && ftruncate(descriptor_, 0) != 0)
    throw Refusal("cannot write ", path, ": ", std::strerror(errno));
}

Sink::~Sink() { close(descriptor_); }

void Sink::write(const std::string& text, const std::string& ending) {
  const std::string all = is_file_ ? text + ending : text;
  bool is_written = !is_file_ || lseek(descriptor_, length_, SEEK_SET) >= 0;
  for (std::size_t done = 0; is_written && done < all.size();) {
    const ssize_t step = ::write(descriptor_, all.data() + done, all.size() - done);
    is_written = step > 0;
    done += static_cast<std::size_t>(step);
  }
  if (!is_written) throw Refusal("cannot write ", name_, ": ", std::strerror(errno));
  length_ += static_cast<long>(text.size());
}

}  // namespace perfloom::bench
