// What an input may hold, as docs/limits.md states it. The checks throw an Error without the file's name.
#pragma once

#include <cstdint>
#include <string_view>

#include "format/container.hpp"

namespace perfloom {
struct MpiProfile;
}

namespace perfloom::limits {

struct Size {
  std::uint64_t bytes;
  const char* of;

  // `line` is 0 for a whole file.
  void require(std::uint64_t found, std::size_t line = 0) const {
    if (found > bytes) refuse(line);
  }
  [[noreturn]] void refuse(std::size_t line) const;
};

constexpr Size kCaliFile{2ULL << 30, "a .cali file"};
constexpr Size kJsonSplitFile{512ULL << 20, "a json-split file"};
constexpr Size kIpmFile{64ULL << 30, "an IPM log"};
constexpr Size kBenchFile{256ULL << 20, "benchmark results"};
constexpr Size kCsvFile{8ULL << 30, "a CSV table"};
constexpr Size kModelFile{1ULL << 30, "a model"};

constexpr Size kCsvRow{16 << 20, "a row"};
constexpr Size kBenchLine{1 << 20, "a line"};
constexpr Size kXmlPiece{4 << 20, "a tag, or the text between two,"};
constexpr Size kMpiRegionPath{32 << 10, "a region's path"};
// Such names are repeated in every row.
constexpr Size kName{1 << 10, "the name of an attribute, column, call or test"};

constexpr std::int32_t kRanks = 1 << 26;
constexpr std::size_t kCsvColumns = 100'000;
constexpr std::size_t kNames = 10'000;  // a run's attributes, metadata keys, kinds of call or extra fields
constexpr std::size_t kCounters = 256;
constexpr std::size_t kModules = 4096;
constexpr std::size_t kFactBytes = 1 << 20;
constexpr std::size_t kRecordTextBytes = 8 << 10;
constexpr std::size_t kIpmRegionDepth = 256;
constexpr std::size_t kXmlDepth = 1024;
constexpr std::size_t kJsonDepth = 64;

// `what` is a plural, such as "counters".
void require_count(std::size_t found, std::size_t most, const char* what);

// Before the text is parsed, because copying or printing a deep document would overflow the stack.
void require_shallow_json(std::string_view text);

// Of counts or bytes. Readers pass a run's through this, so that no later sum of them can overflow.
std::int64_t checked_sum(std::int64_t total, std::int64_t amount);

// Throws unless each column of counts or bytes has such a sum.
void require_countable(const MpiProfile& profile);

// What a file's references or compression stand for, which would let a small one fill any memory.
class Expansion {
 public:
  explicit Expansion(std::uint64_t file_bytes = 0) { allow_for(file_bytes); }

  void allow_for(std::uint64_t file_bytes) { allowed_ += format::kMaxExpansion * file_bytes; }
  // `place` and `number` are as in "line 7".
  void add(std::uint64_t bytes, const char* place, std::uint64_t number) {
    if ((used_ += bytes) > allowed_) refuse(place, number);
  }

 private:
  static constexpr std::uint64_t kFreeBytes = 256 << 20;
  [[noreturn]] static void refuse(const char* place, std::uint64_t number);

  std::uint64_t allowed_ = kFreeBytes;
  std::uint64_t used_ = 0;
};

}  // namespace perfloom::limits
