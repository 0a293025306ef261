// Turns a spool into a profile file, one frame in memory at a time. Needs only the C runtime.
#pragma once

#include <sys/stat.h>

#include <ctime>

#include "format/container.hpp"
#include "format/spool.hpp"

namespace perfloom::format {

// ZSTD_compress, or null to store frames as they are.
using Compress = std::size_t (*)(void*, std::size_t, const void*, std::size_t, int);

class FrameWriter {
 public:
  FrameWriter(const File& file, Compress compress) : file_(file), compress_(compress) {}

  [[nodiscard]] bool begin() { return put(bytes_of(FileHeader{kFileMagic, kVersion, 0})); }

  [[nodiscard]] bool write(FrameKind kind, std::string_view plain) {
    constexpr int kLevel = 3;
    FrameHeader header{kind, Codec::kNone, plain.size(), plain.size(), 0};
    std::string_view stored = plain;
    if (compress_ != nullptr && compressed_.resize(plain.size())) {
      // zstd's error codes are huge sizes, so this also covers data that does not shrink.
      const std::size_t bytes =
          compress_(compressed_.data(), plain.size(), plain.data(), plain.size(), kLevel);
      if (bytes < plain.size() && plain.size() / kMaxExpansion < bytes) {
        stored = {compressed_.data(), bytes};
        header.codec = Codec::kZstd;
        header.stored_bytes = bytes;
      }
    }
    header.checksum = frame_checksum(header, stored, offset_);
    return put(bytes_of(header)) && put(stored);
  }

 private:
  bool put(std::string_view bytes) {
    offset_ += bytes.size();
    return file_.write(bytes);
  }

  const File& file_;
  Compress compress_;
  Buffer<char> compressed_;
  std::uint64_t offset_ = 0;
};

inline bool write_profile(const char* spool, const File& file, std::string_view symbols, Compress compress) {
  FrameWriter writer(file, compress);
  Buffer<int> ranks;
  Buffer<char> images;
  if (!file.is_open() || !list_ranks(spool, ranks) || !writer.begin()) return false;
  // Without them a reader looks for the modules on disk.
  const bool has_symbols = !symbols.empty() && symbols.size() <= kMaxFrameBytes;
  if (has_symbols && !writer.write(FrameKind::kSymbols, symbols)) return false;
  for (const int& rank : ranks) {
    if (!append_image(spool, rank, images)) return false;
    if (images.size() < kFrameTargetBytes && &rank + 1 != ranks.end()) continue;
    if (!writer.write(FrameKind::kRanks, {images.data(), images.size()})) return false;
    images.clear();
  }
  // The spool is deleted next, so the file must really be on disk.
  return writer.write(FrameKind::kEnd, {}) && (fsync(file.descriptor()) == 0 || errno == EINVAL);
}

struct Destination {
  Path path;
  bool replace = false;  // otherwise -2, -3, ... is added to a name that is taken
};

// `output` is PERFLOOM_OUTPUT: a file, or a folder that gets PROGRAM-DATE-TIME.perfloom.
inline Destination destination(const char* output, const char* program, std::time_t start) {
  if (!std::string_view(output).ends_with('/')) return {Path("%s", output), true};
  std::tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", localtime_r(&start, &local));
  const char* slash = std::strrchr(program, '/');
  return {
      Path("%s%.100s-%s%s", output, slash != nullptr ? slash + 1 : program, stamp.data(), kProfileExtension),
      false};
}

// Claims a free name by creating it, which is atomic on every file system.
inline bool claim_name(Path& path) {
  const Path wanted = path;
  std::string_view stem = wanted.c_str();
  const bool has_extension = stem.ends_with(kProfileExtension);
  if (has_extension) stem.remove_suffix(std::strlen(kProfileExtension));
  for (int copy = 2; !File(path.c_str(), O_WRONLY | O_CREAT | O_EXCL).is_open(); ++copy) {
    if (errno != EEXIST) return false;
    path = Path("%.*s-%d%s", static_cast<int>(stem.size()), stem.data(), copy,
                has_extension ? kProfileExtension : "");
  }
  return true;
}

// On success the spool is gone and `to.path` names the profile. On failure the spool is untouched.
inline bool pack(const char* spool, Destination& to, std::string_view symbols, Compress compress) {
  const Path partial("%s/packing", spool);
  const bool has_name =
      write_profile(spool, File(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC), symbols, compress) &&
      (to.replace || claim_name(to.path));
  if (has_name && std::rename(partial.c_str(), to.path.c_str()) == 0) {
    remove_spool(spool);
    return true;
  }
  const int cause = errno;
  unlink(partial.c_str());
  if (has_name && !to.replace) unlink(to.path.c_str());
  errno = cause;
  return false;
}

}  // namespace perfloom::format
