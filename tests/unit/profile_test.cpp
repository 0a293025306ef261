#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "format/container.hpp"
#include "io/run_builder.hpp"
#include "model/error.hpp"
#include "report/build.hpp"
#include "report/render.hpp"

namespace perfloom {
namespace {

using format::Entry;
using format::EntryKey;
constexpr std::uint8_t kSend = format::kHasBytes | format::kSends;

std::string image_of(int rank, const std::vector<Entry>& entries) {
  const std::string_view text("calls\0MPI_Send point_to_point\n", 30);
  std::string body(format::bytes_of(
      format::Fact{{format::RecordKind::kFact, {}, static_cast<std::uint32_t>(text.size())}}));
  body += text;
  body.resize(format::kRecordAlignment);
  for (const Entry& entry : entries) body += format::bytes_of(entry);
  format::RankHeader header{};
  header.magic = format::kRankMagic;
  header.version = format::kVersion;
  header.flags = format::kFinalized;
  header.rank = rank;
  header.ranks = 2;
  header.used_bytes = sizeof header + body.size();
  header.ticks_per_second = 1;
  header.end_tick = 1'000'000;
  return std::string(format::bytes_of(header)) + body;
}

Ensemble read(const std::string& images) {
  SymbolTable symbols;
  RunBuilder builder(symbols);
  for_each_rank(images, [&](const RankRecords& rank) { builder.add(rank); });
  Ensemble ensemble;
  ensemble.runs.push_back(builder.finish());
  return ensemble;
}

Entry one_send(std::int32_t peer, std::uint64_t bytes, std::uint64_t ticks) {
  return {EntryKey::of(1, kSend, peer, 0, bytes), 1, bytes, ticks, ticks, ticks};
}

RC_GTEST_PROP(Profile, MergingEntriesKeepsEveryTotal, (const std::vector<std::uint8_t>& sizes)) {
  RC_PRE(!sizes.empty());
  std::vector<Entry> entries;
  std::int64_t bytes = 0;
  for (const std::uint8_t size : sizes) {
    entries.push_back(one_send(1, size, size + 1U));
    bytes += size;
  }
  const Ensemble ensemble = read(image_of(0, entries) + image_of(1, {}));
  const MpiProfile& mpi = ensemble.runs[0].mpi;
  RC_ASSERT(mpi.calls.size() == std::set(sizes.begin(), sizes.end()).size());
  RC_ASSERT(mpi.traffic.messages[0].value_or(-1) == std::ssize(sizes));
  RC_ASSERT(mpi.traffic.bytes[0].value_or(-1) == bytes);
  RC_ASSERT(mpi.ranks.mpi_seconds[0] == static_cast<double>(bytes + std::ssize(sizes)));
}

// A spool has no checksums, so its reader meets whatever the disk holds.
RC_GTEST_PROP(Profile, AChangedImageIsRefusedOrReported, ()) {
  std::string images = image_of(0, {one_send(1, 8, 5), one_send(0, 9, 6)}) + image_of(1, {one_send(0, 8, 7)});
  for (int change = 0; change < 3; ++change) {
    images[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, images.size()))] =
        *rc::gen::resize(100, rc::gen::arbitrary<char>());
  }
  std::ostringstream out;
  try {
    render_json(build_report(read(images), {}), out);
    RC_ASSERT(out.str().find("wall_seconds") != std::string::npos);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const bool names_limit =
        message.find("at most") != std::string::npos || message.ends_with("2^63 or more");
    RC_ASSERT(message.starts_with("the profile") || names_limit);
  }
}

TEST(Profile, MergedPeersLeaveTheTrafficUnknown) {
  const Ensemble ensemble =
      read(image_of(0, {one_send(1, 8, 1), one_send(format::kMergedPeers, 8, 1)}) + image_of(1, {}));
  EXPECT_TRUE(ensemble.runs[0].mpi.caveats.peers_merged);
  EXPECT_EQ(ensemble.runs[0].mpi.traffic.bytes[0], std::nullopt);
}

TEST(Profile, RefusesARankTwiceAndAPeerOutsideTheJob) {
  EXPECT_THROW(read(image_of(0, {}) + image_of(0, {})), Error);
  EXPECT_THROW(read(image_of(0, {one_send(2, 8, 1)})), Error);
}

}  // namespace
}  // namespace perfloom
