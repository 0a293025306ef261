// A profile file: FileHeader, then frames, of which the last is kEnd.
#pragma once

#include <cstdint>
#include <string_view>

#include "format/rank_image.hpp"

namespace perfloom::format {

constexpr Magic kFileMagic{'P', 'E', 'R', 'F', 'L', 'O', 'O', 'M'};

struct FileHeader {
  Magic magic;
  std::uint32_t version;
  std::uint32_t reserved;
};

enum class FrameKind : std::uint32_t {
  kSymbols = 1,  // JSON that names call sites; before any rank
  kRanks,        // whole rank images, one after another, in rank order
  kEnd,
};
enum class Codec : std::uint32_t { kNone, kZstd };

// Ranks resemble each other, so several share a frame; a frame is closed once it passes this size.
constexpr std::size_t kFrameTargetBytes = std::size_t{2} << 20;
constexpr std::size_t kMaxFrameBytes = kFrameTargetBytes + kMaxImageBytes;

// How many times smaller compression may make a frame. Readers refuse a large file that inflates further.
constexpr std::uint64_t kMaxExpansion = 1000;

struct FrameHeader {
  FrameKind kind;
  Codec codec;
  std::uint64_t plain_bytes;
  std::uint64_t stored_bytes;
  std::uint64_t checksum;
};

// FNV-1a, because the probe may link nothing but the C runtime.
constexpr std::uint64_t hash(std::string_view bytes, std::uint64_t state = 0xcbf29ce484222325) {
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return state;
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Seeded with the frame's offset in the file, so that a lost or moved frame shows too.
inline std::uint64_t frame_checksum(FrameHeader header, std::string_view stored, std::uint64_t offset) {
  header.checksum = offset;
  return hash(stored, hash(bytes_of(header)));
}

}  // namespace perfloom::format
