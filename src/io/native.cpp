#include "io/native.hpp"

#include <zstd.h>

#include "format/container.hpp"
#include "format/spool.hpp"
#include "io/file_text.hpp"
#include "io/rank_records.hpp"
#include "io/run_builder.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

class FrameReader {
 public:
  explicit FrameReader(const fs::path& path) : file_(path.c_str(), O_RDONLY) {
    if (!file_.is_open()) throw Error("cannot open it: {}. Check the path.", std::strerror(errno));
    format::FileHeader header{};
    const std::size_t bytes = read_up_to(&header, sizeof header);
    if (bytes == 0) throw Error("the file is empty. Copy it again from its source, or record the run again.");
    if (std::memcmp(header.magic.data(), format::kFileMagic.data(), std::min(bytes, sizeof header.magic)) !=
        0) {
      throw Error(
          "this is not a Perfloom profile, nor an IPM log or benchmark results in a known format and in "
          "UTF-8. Give a file "
          "that `perfloom record` or `bench` wrote.");
    }
    if (bytes < sizeof header) cut_short();
    require_known_version(header.version);
    if (header.reserved != 0) damaged("its header has changed");
  }

  // The content stays valid until the next call.
  std::pair<format::FrameKind, std::string_view> next() {
    const std::uint64_t start = offset_;
    const auto fail = [&](std::string_view what) {
      damaged(fmt::format("the frame at byte {} {}", start, what));
    };
    format::FrameHeader header{};
    if (read_up_to(&header, sizeof header) < sizeof header) cut_short();
    if (std::max(header.plain_bytes, header.stored_bytes) > format::kMaxFrameBytes)
      fail("has an impossible size");
    stored_.resize(header.stored_bytes);
    if (read_up_to(stored_.data(), stored_.size()) < stored_.size()) cut_short();
    if (format::frame_checksum(header, stored_, start) != header.checksum) fail("fails its checksum");
    expansion_.allow_for(stored_.size());
    if (header.codec == format::Codec::kNone) return {header.kind, stored_};
    if (header.codec != format::Codec::kZstd) fail("is compressed in no known way");
    expansion_.add(header.plain_bytes, "the frame at byte", start);
    plain_.resize(header.plain_bytes);
    if (ZSTD_decompress(plain_.data(), plain_.size(), stored_.data(), stored_.size()) != plain_.size()) {
      fail("does not decompress");
    }
    return {header.kind, plain_};
  }

  void require_end() {
    char extra = 0;
    if (read_up_to(&extra, 1) != 0) damaged(fmt::format("more data follows its end at byte {}", offset_ - 1));
  }

 private:
  std::size_t read_up_to(void* into, std::size_t bytes) {
    const ssize_t got = file_.read(into, bytes);
    if (got < 0) throw Error("cannot read at byte {}: {}", offset_, std::strerror(errno));
    offset_ += static_cast<std::size_t>(got);
    return static_cast<std::size_t>(got);
  }

  [[noreturn]] void cut_short() const {
    throw Error(
        "the profile is cut short at byte {}. Copy it again from its source, or record the run again.",
        offset_);
  }

  format::File file_;
  std::uint64_t offset_ = 0;
  limits::Expansion expansion_;
  std::string stored_;
  std::string plain_;
};

void read_frames(const fs::path& path, SymbolTable& symbols, const RankVisitor& visit) {
  for (FrameReader frames(path);;) {
    const auto [kind, content] = frames.next();
    switch (kind) {
      case format::FrameKind::kSymbols: symbols.add_json(content); break;
      case format::FrameKind::kRanks: for_each_rank(content, visit); break;
      case format::FrameKind::kEnd: return frames.require_end();
      default: damaged("a frame is of no known kind");
    }
  }
}

}  // namespace

bool is_profile_file(const fs::path& path) {
  format::Magic magic{};
  format::File(path.c_str(), O_RDONLY | O_NONBLOCK).read(magic.data(), magic.size());
  return magic == format::kFileMagic;
}

Run read_native(const fs::path& path, SymbolTable& symbols) {
  try {
    RunBuilder builder(symbols);
    const RankVisitor add = [&](const RankRecords& rank) { builder.add(rank); };
    if (fs::is_directory(path)) {
      for_each_spooled_rank(path, add);
    } else {
      read_frames(path, symbols, add);
    }
    Run run = builder.finish();
    run.path = path.string();
    return run;
  } catch (...) {
    rethrow_naming(path);
  }
}

}  // namespace perfloom
