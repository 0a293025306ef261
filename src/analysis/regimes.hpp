// Fits time = latency + bytes / bandwidth piece by piece. The pieces meet where a library changes its
// protocol, or the data outgrows a cache.
#pragma once

#include <vector>

namespace perfloom {

struct Timing {
  double bytes;
  double seconds;
};

struct Regime {
  double first_bytes;
  double last_bytes;
  double latency;           // never negative
  double seconds_per_byte;  // the same
  double error;             // root mean square, relative

  [[nodiscard]] double seconds(double bytes) const { return latency + seconds_per_byte * bytes; }
};

// `timings` rise in size and have positive times. Empty if they are too few.
std::vector<Regime> fit_regimes(const std::vector<Timing>& timings);

}  // namespace perfloom
