// What a message or a collective should cost when nobody is late.
#pragma once

#include <array>

#include "analysis/call_roles.hpp"
#include "analysis/regimes.hpp"
#include "model/ensemble.hpp"

namespace perfloom {

enum Link : std::uint8_t { kWithinNode, kAcrossNodes };

// From here on MPI libraries make the sender wait for the receiver, and bandwidth outweighs latency.
constexpr double kLargeBytes = 64 << 10;

// Seconds. Floats, since there is one for each row of a profile.
struct Cost {
  float price = 0;      // on the measured curves; 0 where they do not reach
  float allowance = 0;  // what an application may need, with cold caches and shared links
  float ceiling = 0;    // more than this is not transfer, however steady it is

  void operator+=(const Cost& other) {
    price += other.price, allowance += other.allowance, ceiling += other.ceiling;
  }
  [[nodiscard]] Cost times(double factor) const {
    const auto by = static_cast<float>(factor);
    return {price * by, allowance * by, ceiling * by};
  }
};

class Prices {
 public:
  // Without results there are allowances and ceilings only. Throws if a file has no curve of use.
  Prices(const std::vector<const Run*>& results, const Run& run);

  // `streamed` messages are in flight together.
  [[nodiscard]] Cost message(double bytes, Link link, bool streamed) const;
  [[nodiscard]] Cost collective(const CallTraits& call, double bytes, Rank ranks, bool is_root,
                                Link link) const;
  [[nodiscard]] static Cost file(double bytes);

  [[nodiscard]] double ranks_a_node() const { return ranks_a_node_; }
  [[nodiscard]] bool has_results() const { return has_results_; }
  // Why the results may not describe the run's machine.
  [[nodiscard]] const std::vector<std::string>& doubts() const { return doubts_; }

 private:
  struct Measured {
    std::vector<Timing> points;
    Rank ranks = 0;

    // NaN out of its reach.
    [[nodiscard]] double seconds(double bytes) const;
  };
  struct Curves {
    Measured single;
    Measured streamed;
    Measured crowded;  // all pairs at once
    std::map<std::string, Measured, std::less<>> collectives;
  };

  void add(const Run& results, const Run& run);
  void compare_systems(const Run& results, const Run& run);
  [[nodiscard]] double measured(double bytes, Link link, bool streamed) const;

  std::array<Curves, 2> by_link_;
  double ranks_a_node_;
  bool has_results_;
  std::vector<std::string> doubts_;
};

}  // namespace perfloom
