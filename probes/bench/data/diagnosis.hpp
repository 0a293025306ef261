// Says what probably happened to a piece of memory that holds the wrong bytes.
#pragma once

#include <string>
#include <vector>

#include "bench/data/payload.hpp"

namespace perfloom::bench {

enum class Fault : std::uint8_t {
  kNone,
  kBitFlip,
  kStale,
  kMisplaced,
  kTruncated,
  kOverrun,
  kSendChanged,
  kGarbled
};

const char* name_of(Fault fault);

// A payload that the wrong bytes might belong to.
struct Suspect {
  Payload payload;
  Fault fault;
  std::string name;
  std::size_t slot_pitch = 0;  // in the payload, if it fills several slots
};

struct Diagnosis {
  Fault fault = Fault::kNone;
  std::size_t first_bad = 0;  // counted through the piece as if it were packed
  std::size_t bad_bytes = 0;
  std::string detail;
};

// `piece` lies in host memory.
Diagnosis diagnose(const Piece& piece, const std::vector<Suspect>& suspects);

}  // namespace perfloom::bench
