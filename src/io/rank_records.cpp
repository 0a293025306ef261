#include "io/rank_records.hpp"

#include <cstring>

#include "format/spool.hpp"
#include "io/limits.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

class ImageParser {
 public:
  ImageParser(std::string_view image, RankRecords& records) : image_(image), records_(records) {}

  void parse() {
    while (at_ < image_.size()) {
      switch (static_cast<format::RecordKind>(image_[at_])) {
        case format::RecordKind::kEntry: records_.entries.push_back(take<format::Entry>().first); break;
        case format::RecordKind::kThread: records_.threads.push_back(take<format::Thread>().first); break;
        case format::RecordKind::kModule: take_into(records_.modules, take<format::Module>()); break;
        case format::RecordKind::kRegion: take_into(records_.regions, take<format::Region>()); break;
        case format::RecordKind::kGroup: records_.groups.push_back(take<format::Group>().first); break;
        case format::RecordKind::kCounter: take_into(records_.counters, take<format::Counter>()); break;
        case format::RecordKind::kFact: take_fact(); break;
        default: fail("is of no known kind");
      }
    }
  }

 private:
  [[noreturn]] void fail(std::string_view what) const {
    damaged(fmt::format("rank {}'s record at byte {} {}", records_.header.rank, at_, what));
  }

  template <class Record>
  std::pair<Record, std::string_view> take() {
    const std::string_view rest = image_.substr(at_);
    Record record{};
    if (rest.size() < sizeof record) fail("is cut short");
    std::memcpy(&record, rest.data(), sizeof record);
    std::size_t text_bytes = 0;
    if constexpr (!std::is_same_v<Record, format::Entry>) text_bytes = record.head.text_bytes;
    if (rest.size() - sizeof record < text_bytes) fail("is cut short");
    // Only facts are long, and the others' text is repeated for each call site or row.
    constexpr std::size_t kMostText =
        std::is_same_v<Record, format::Fact> ? limits::kFactBytes : limits::kRecordTextBytes;
    if (text_bytes > kMostText) fail(fmt::format("has more than {} KiB of text", kMostText >> 10));
    at_ += format::padded(sizeof record + text_bytes);
    return {record, rest.substr(sizeof record, text_bytes)};
  }

  static void take_into(auto& list, const auto& taken) { list.push_back({taken.first, taken.second}); }

  void take_fact() {
    const std::string_view text = take<format::Fact>().second;
    const std::size_t name_end = text.find('\0');
    if (name_end == std::string_view::npos) fail("follows a fact without a name");
    records_.facts[text.substr(0, name_end)] = text.substr(name_end + 1);
  }

  std::string_view image_;
  RankRecords& records_;
  std::size_t at_ = sizeof(format::RankHeader);
};

format::RankHeader checked_header(std::string_view images) {
  format::RankHeader header{};
  if (images.size() < sizeof header) damaged("a rank's header is cut short");
  std::memcpy(&header, images.data(), sizeof header);
  if (header.magic != format::kRankMagic) damaged("a rank's header is missing");
  require_known_version(header.version);
  const bool plausible =
      header.rank >= 0 && header.rank < header.ranks && header.used_bytes >= sizeof header &&
      header.used_bytes <= images.size() && header.ticks_per_second >= 1 && header.ticks_per_second <= 1e12 &&
      header.overhead_ticks_per_call >= 0 && header.overhead_ticks_per_call <= 1e12 &&
      header.start_unix_seconds >= 0 && header.start_unix_seconds < (std::int64_t{1} << 37);
  if (!plausible) damaged(fmt::format("the header of rank {} holds impossible values", header.rank));
  limits::require_count(static_cast<std::size_t>(header.ranks), limits::kRanks, "ranks");
  return header;
}

}  // namespace

void damaged(std::string_view what) {
  throw Error("the profile is damaged: {}. Copy it again from its source, or record the run again.", what);
}

void require_known_version(std::uint32_t version) {
  if (version == 0) damaged("its format version is 0");
  if (version > format::kVersion) {
    throw Error(
        "the profile has format version {}, and this Perfloom reads up to version {}. Use a newer Perfloom.",
        version, format::kVersion);
  }
}

void for_each_rank(std::string_view images, const RankVisitor& visit) {
  while (!images.empty()) {
    stop_if_cancelled();
    RankRecords records{};
    records.header = checked_header(images);
    ImageParser(images.substr(0, records.header.used_bytes), records).parse();
    limits::require_count(records.modules.size(), limits::kModules, "programs and libraries in a rank");
    limits::require_count(records.facts.size(), limits::kNames, "metadata keys");
    visit(records);
    images.remove_prefix(records.header.used_bytes);
  }
}

void for_each_spooled_rank(const std::filesystem::path& spool, const RankVisitor& visit) {
  format::Buffer<int> ranks;
  if (!format::list_ranks(spool.c_str(), ranks))
    throw Error("cannot list the spool: {}", std::strerror(errno));
  format::Buffer<char> image;
  for (const int rank : ranks) {
    image.clear();
    if (!format::append_image(spool.c_str(), rank, image)) {
      if (errno == ENOMEM) throw std::bad_alloc();
      if (errno == EBADMSG) damaged(fmt::format("the file of rank {} is cut short", rank));
      throw Error("cannot read the file of rank {}: {}", rank, std::strerror(errno));
    }
    for_each_rank({image.data(), image.size()}, visit);
  }
}

}  // namespace perfloom
