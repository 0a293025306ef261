// What one rank records. The probe updates these structures in place in a mapped file, and a profile
// stores the same bytes, so a killed job needs no other reader.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace perfloom::format {

static_assert(std::endian::native == std::endian::little, "profiles are little-endian");

using Magic = std::array<char, 8>;

constexpr std::uint32_t kVersion = 1;
constexpr Magic kRankMagic{'P', 'L', 'R', 'A', 'N', 'K', '\r', '\n'};
constexpr std::size_t kMaxImageBytes = std::size_t{32} << 20;

// Records start on a cache line, so that threads never share one.
constexpr std::size_t kRecordAlignment = 64;
constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + kRecordAlignment - 1) / kRecordAlignment * kRecordAlignment;
}

enum RankFlag : std::uint32_t {
  kFinalized = 1,           // reached MPI_Finalize
  kStoppedEarly = 2,        // the probe ran out of room and stepped aside
  kConcurrentThreads = 4,   // MPI_THREAD_MULTIPLE
  kRegionsDropped = 8,      // more regions than the cap
  kSawIpmRegions = 16,      // MPI_Pcontrol(-1), without --ipm-regions
  kPapiSeesOneThread = 32,  // PAPI would not count threads other than the first
};

constexpr std::int64_t kUnknown = -1;

struct RankHeader {
  Magic magic;
  std::uint32_t version;
  std::uint32_t flags;
  std::int32_t rank;
  std::int32_t ranks;
  std::uint64_t used_bytes;  // header included; advanced only past records that are whole
  double ticks_per_second;
  double overhead_ticks_per_call;
  std::uint64_t start_tick;
  std::uint64_t end_tick;
  std::int64_t start_unix_seconds;
  std::int64_t process_id;
  // These four are kUnknown until MPI_Finalize.
  std::int64_t user_microseconds;
  std::int64_t system_microseconds;
  std::int64_t max_rss_bytes;
  std::int64_t openmp_threads;
  std::uint64_t paused_ticks;  // of the pauses that have ended
  std::uint64_t paused_since;  // 0 unless paused

  // Regions and the wall time go by this clock, which stands still in a pause.
  [[nodiscard]] constexpr std::uint64_t unpaused(std::uint64_t tick) const {
    return (paused_since != 0 && paused_since < tick ? paused_since : tick) - paused_ticks;
  }
};
static_assert(sizeof(RankHeader) == 2 * kRecordAlignment);

enum class RecordKind : std::uint8_t { kEntry = 1, kFact, kModule, kThread, kRegion, kGroup, kCounter };

enum EntryFlag : std::uint8_t {
  kHasBytes = 1,
  kSends = 2,       // each count is a point-to-point message to the peer
  kReceives = 4,    // or from it
  kNotACall = 8,    // only a message: the receive side of MPI_Sendrecv, a part of MPI_Startall
  kPosted = 16,     // receives not yet complete; completion moves them to another entry
  kSizeRange = 32,  // `bytes` is the lower bound of a range
};

constexpr std::int32_t kNoPeer = -1;
constexpr std::int32_t kMergedPeers = -2;
constexpr int kRegionShift = 48;
constexpr int kGroupShift = 48;
constexpr std::uint64_t kSizeMask = (std::uint64_t{1} << kGroupShift) - 1;
constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << kRegionShift) - 1;

// Three plain words, because every MPI call builds, hashes and compares one.
struct EntryKey {
  std::uint64_t what;   // from the low end: RecordKind 8 bits, EntryFlags 8, call 16, peer 32
  std::uint64_t where;  // return address 48 bits, region 16
  std::uint64_t bytes;  // size 48 bits, a collective's Group 16

  static constexpr EntryKey of(std::uint16_t call, std::uint8_t flags, std::int32_t peer, std::uint64_t where,
                               std::uint64_t bytes) {
    return {static_cast<std::uint64_t>(RecordKind::kEntry) | std::uint64_t{flags} << 8 |
                std::uint64_t{call} << 16 | std::uint64_t{static_cast<std::uint32_t>(peer)} << 32,
            where, bytes};
  }
  [[nodiscard]] constexpr std::uint8_t flags() const { return static_cast<std::uint8_t>(what >> 8); }
  [[nodiscard]] constexpr std::uint16_t call() const { return static_cast<std::uint16_t>(what >> 16); }
  [[nodiscard]] constexpr std::int32_t peer() const { return static_cast<std::int32_t>(what >> 32); }
  [[nodiscard]] constexpr std::uint64_t address() const { return where & kAddressMask; }
  [[nodiscard]] constexpr std::uint16_t region() const {
    return static_cast<std::uint16_t>(where >> kRegionShift);
  }
  [[nodiscard]] constexpr std::uint64_t size() const { return bytes & kSizeMask; }
  [[nodiscard]] constexpr std::uint16_t group() const {
    return static_cast<std::uint16_t>(bytes >> kGroupShift);
  }
  constexpr bool operator==(const EntryKey&) const = default;
};

// In kPosted entries `count` and `total_ticks` wrap: one thread may complete what another posted, and
// only the sum over a rank's threads has a meaning.
struct Entry {
  EntryKey key;
  std::uint64_t count;
  std::uint64_t total_bytes;
  std::uint64_t total_ticks;
  std::uint64_t min_ticks;
  std::uint64_t max_ticks;
};
static_assert(sizeof(Entry) == kRecordAlignment);

// Starts every record but Entry. `text_bytes` of text follow the record's structure.
struct RecordHead {
  RecordKind kind;
  std::array<std::uint8_t, 3> reserved;
  std::uint32_t text_bytes;
};

// Text: name, NUL, value. A later fact replaces an earlier one of the same name.
struct Fact {
  static constexpr RecordKind kKind = RecordKind::kFact;
  RecordHead head;
};

namespace fact {
constexpr const char* kHost = "host";
constexpr const char* kBinding = "binding";
constexpr const char* kCommand = "command";  // words separated by NUL
constexpr const char* kMpi = "mpi";
constexpr const char* kCalls = "calls";  // "NAME KIND\n" for call 1, 2, ...
constexpr const char* kSettingPrefix = "env.";
constexpr const char* kMissingCounterPrefix = "no-counter.";  // why it is missing
constexpr const char* kInterfacePrefix = "net.";              // "SENT RECEIVED", the bytes of the whole node
}  // namespace fact

// A loaded program or library that holds call sites. Text: build id in hex, NUL, path.
struct Module {
  static constexpr RecordKind kKind = RecordKind::kModule;
  RecordHead head;
  std::uint64_t load_bias;
  std::uint64_t begin;
  std::uint64_t end;
};

struct Thread {
  static constexpr RecordKind kKind = RecordKind::kThread;
  static constexpr std::uint64_t kHasSite = 1 << 15;
  RecordHead head;
  std::uint64_t current;  // 0 outside MPI; from the low end: call 15 bits, kHasSite, Group 16, peer + 1 in 32
  std::uint64_t last_tick;     // when it last entered or left MPI
  std::uint64_t mpi_ticks;     // only under kConcurrentThreads
  std::uint64_t current_site;  // a return address
};

// Region 0 is the whole run and has no record. Each thread has its own ids. Text: the name.
struct Region {
  static constexpr RecordKind kKind = RecordKind::kRegion;
  RecordHead head;
  std::uint32_t id;
  std::uint32_t parent;
  std::uint64_t visits;
  std::uint64_t total_ticks;
  std::uint64_t opened_tick;  // 0 while closed
};

// This rank's place in a communicator of collectives. Ranks that store the same identity are its members.
struct Group {
  static constexpr RecordKind kKind = RecordKind::kGroup;
  RecordHead head;
  std::uint64_t identity;
  std::uint32_t id;  // from 1
  std::int32_t rank;
  std::int32_t size;
  std::int32_t remote_size;  // 0 unless it is an intercommunicator
};

// A counter's total in a region, children included. Text: the counter's name.
struct Counter {
  static constexpr RecordKind kKind = RecordKind::kCounter;
  RecordHead head;
  std::uint64_t region;
  std::int64_t value;
};

}  // namespace perfloom::format
