// How each matched item changed, and whether that is more than noise.
#pragma once

#include "analysis/comparison/items.hpp"

namespace perfloom {

struct Change {
  enum class Verdict : std::uint8_t {
    kHigher,
    kLower,
    kUnclear,   // within the noise
    kUntested,  // one run on each side, with no interval
    kTooSmall   // under 0.1% of its run, and untested or a few ticks of a clock
  };

  const ComparedItem* item;
  double base;  // medians
  double next;
  double change;  // new / base - 1
  double low;     // of its 95% interval, or NaN
  double high;
  double p;  // corrected for all comparisons, or NaN
  Verdict verdict = Verdict::kUntested;

  [[nodiscard]] bool exceeds(double limit) const {
    return change > limit && (verdict == Verdict::kHigher || verdict == Verdict::kUntested);
  }
};

// Of the items that both sides have. Throws if there is none.
std::vector<Change> find_changes(const ComparedItems& compared);

}  // namespace perfloom
