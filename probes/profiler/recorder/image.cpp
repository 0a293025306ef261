#include "profiler/recorder/image.hpp"

#include <sys/mman.h>

#include "profiler/warn.hpp"

namespace perfloom::probe {
namespace {

constexpr std::size_t kFirstBytes = std::size_t{16} << 10;

void* map_private(void* at) {
  return mmap(at, format::kMaxImageBytes, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0), -1, 0);
}

}  // namespace

bool Image::create(const format::Path& file, const format::RankHeader& header) {
  file_ = file;
  const format::File created(file.c_str(), O_RDWR | O_CREAT | O_EXCL);
  if (!created.is_open()) return false;
  // The whole range is mapped at once, so that records never move; the file grows beneath it.
  void* memory =
      mmap(nullptr, format::kMaxImageBytes, PROT_READ | PROT_WRITE, MAP_SHARED, created.descriptor(), 0);
  mapped_ = memory != MAP_FAILED;
  // Some parallel file systems cannot map. There the image is written at the end.
  if (!mapped_) memory = map_private(nullptr);
  if (memory == MAP_FAILED || !reserve(kFirstBytes)) {
    const int cause = errno;
    unlink(file.c_str());
    errno = cause;
    return false;
  }
  // Read-ahead would add the whole file to the rank's resident memory.
  madvise(memory, format::kMaxImageBytes, MADV_RANDOM);
  memory_ = static_cast<char*>(memory);
  this->header() = header;
  this->header().used_bytes = sizeof header;
  recording_ = true;
  return true;
}

// Disk blocks are allocated before their pages are touched: on a full disk that would be SIGBUS.
bool Image::reserve(std::size_t bytes) {
  if (bytes <= reserved_bytes_) return true;
  errno = ENOMEM;
  if (bytes > format::kMaxImageBytes) return false;
  bytes = std::min(std::max(bytes, 2 * reserved_bytes_), format::kMaxImageBytes);
  if (!format::File::may_grow_to(bytes)) return false;
  // Opened anew each time, because the application may close descriptors that it does not know.
  const format::File file(file_.c_str(), O_RDWR);
  if (!file.is_open()) return false;
  do {
    errno = posix_fallocate(file.descriptor(), static_cast<off_t>(reserved_bytes_),
                            static_cast<off_t>(bytes - reserved_bytes_));
  } while (errno == EINTR);
  if (errno != 0) return false;
  reserved_bytes_ = bytes;
  return true;
}

void* Image::append(const void* record, std::size_t record_bytes,
                    std::initializer_list<std::string_view> text) {
  const Guard guard(lock_);
  if (!recording()) return nullptr;
  std::size_t bytes = record_bytes;
  for (const std::string_view part : text) bytes += part.size();
  const std::size_t start = header().used_bytes;
  const std::size_t end = start + format::padded(bytes);
  const int saved = errno;
  const bool has_room = reserve(end);
  if (!has_room) give_up(errno);
  errno = saved;
  if (!has_room) return nullptr;
  char* cursor = std::copy_n(static_cast<const char*>(record), record_bytes, memory_ + start);
  for (const std::string_view part : text) cursor = std::copy(part.begin(), part.end(), cursor);
  std::atomic_ref(header().used_bytes).store(end, std::memory_order_release);
  return memory_ + start;
}

void Image::give_up(int cause) {
  if (!recording_.exchange(false)) return;
  set_flag(format::kStoppedEarly);
  warn("cannot extend %s: %s. The program goes on unprofiled; choose an output with more room.",
       file_.c_str(), std::strerror(cause));
}

void Image::disown() {
  recording_ = false;
  if (mapped_) map_private(memory_);
}

bool Image::close() {
  const Guard guard(lock_);
  recording_ = false;
  // Closing a descriptor is also what makes NFS show the mapped pages to other hosts.
  const format::File file(file_.c_str(), O_WRONLY);
  if (!file.is_open()) return false;
  if (!mapped_) return file.write({memory_, header().used_bytes});
  return map_private(memory_) != MAP_FAILED;
}

}  // namespace perfloom::probe
