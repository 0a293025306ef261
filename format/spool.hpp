// The spool: a folder OUTPUT.JOB.spool with one image a rank, live while the job runs. Both the probe
// and `record` use this code, so it needs only the C runtime. Failures return false and set errno.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "format/buffer.hpp"
#include "format/rank_image.hpp"

namespace perfloom::format {

constexpr const char* kProfileExtension = ".perfloom";
constexpr const char* kSpoolExtension = ".spool";
constexpr const char* kUnnamedOutput = "job.perfloom";  // names the spool when the output is a folder
constexpr const char* kRankFilePrefix = "rank-";
constexpr const char* kSupervisorFile = "supervisor";  // holds the token of the `record` that will pack it

// A path too long for the system becomes empty, so that its use fails instead of naming another file.
class Path {
 public:
  Path() = default;
  template <class... Parts>
  explicit Path(const char* pattern, Parts... parts) {
    if (std::snprintf(text_.data(), text_.size(), pattern, parts...) >= PATH_MAX) text_[0] = '\0';
  }
  [[nodiscard]] const char* c_str() const { return text_.data(); }

 private:
  std::array<char, PATH_MAX> text_{};
};

class File {
 public:
  File(const char* path, int flags) : descriptor_(open(path, flags | O_CLOEXEC, 0666)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    const int saved = errno;
    if (is_open()) close(descriptor_);
    errno = saved;
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  // Reads until `bytes` are there or the file ends; -1 on error.
  ssize_t read(void* into, std::size_t bytes) const {
    std::size_t done = 0;
    while (done < bytes) {
      const ssize_t step = ::read(descriptor_, static_cast<char*>(into) + done, bytes - done);
      if (step == 0) break;
      if (step < 0 && errno != EINTR) return -1;
      done += static_cast<std::size_t>(std::max<ssize_t>(step, 0));
    }
    return static_cast<ssize_t>(done);
  }

  [[nodiscard]] bool write(std::string_view bytes) const {
    if (!may_grow_to(static_cast<std::size_t>(lseek(descriptor_, 0, SEEK_CUR)) + bytes.size())) return false;
    while (!bytes.empty()) {
      const ssize_t step = ::write(descriptor_, bytes.data(), bytes.size());
      if (step < 0 && errno != EINTR) return false;
      bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(step, 0)));
    }
    return true;
  }

  // Passing `ulimit -f` would raise SIGXFSZ in the application.
  static bool may_grow_to(std::size_t bytes) {
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur) return true;
    errno = EFBIG;
    return false;
  }

 private:
  int descriptor_;
};

inline Path rank_file(const char* spool, int rank) { return Path("%s/%s%d", spool, kRankFilePrefix, rank); }

// The ranks that have a file, in order.
inline bool list_ranks(const char* spool, Buffer<int>& ranks) {
  DIR* folder = opendir(spool);
  if (folder == nullptr) return false;
  bool listed = true;
  while (const dirent* item = readdir(folder)) {
    if (!std::string_view(item->d_name).starts_with(kRankFilePrefix)) continue;
    const long rank = std::strtol(item->d_name + std::strlen(kRankFilePrefix), nullptr, 10);
    listed = listed && ranks.push_back(static_cast<int>(rank));
  }
  closedir(folder);
  std::sort(ranks.begin(), ranks.end());
  return listed;
}

// Leaves `header` zeroed for a rank that died, or ran out of room, before it wrote one.
inline bool read_header(const File& file, RankHeader& header) {
  header = {};
  const ssize_t bytes = file.is_open() ? file.read(&header, sizeof header) : -1;
  if (bytes != sizeof header || header.magic == Magic{}) header = {};
  return bytes >= 0;
}

// Appends a rank's image, or nothing if it has no header. The rank may still be running.
inline bool append_image(const char* spool, int rank, Buffer<char>& images) {
  const File file(rank_file(spool, rank).c_str(), O_RDONLY);
  RankHeader header{};
  if (!read_header(file, header)) return false;
  if (header.magic == Magic{}) return true;
  errno = EBADMSG;
  if (header.used_bytes < sizeof header || header.used_bytes > kMaxImageBytes) return false;
  const std::size_t start = images.size();
  if (!images.resize(start + header.used_bytes)) return false;
  std::memcpy(images.data() + start, &header, sizeof header);
  const std::size_t rest = header.used_bytes - sizeof header;
  errno = EBADMSG;
  return file.read(images.data() + start + sizeof header, rest) == static_cast<ssize_t>(rest);
}

// True when no rank will write to the spool again.
inline bool all_ranks_done(const char* spool) {
  Buffer<int> ranks;
  return list_ranks(spool, ranks) && std::all_of(ranks.begin(), ranks.end(), [&](int rank) {
           RankHeader header{};
           return read_header(File(rank_file(spool, rank).c_str(), O_RDONLY), header) &&
                  (header.flags & (kFinalized | kStoppedEarly)) != 0;
         });
}

inline void remove_spool(const char* spool) {
  Buffer<int> ranks;
  list_ranks(spool, ranks);
  for (const int rank : ranks) unlink(rank_file(spool, rank).c_str());
  unlink(Path("%s/%s", spool, kSupervisorFile).c_str());
  rmdir(spool);
}

}  // namespace perfloom::format
