// Flaws in an ensemble's data.
#pragma once

#include "analysis/ensemble/study.hpp"

namespace perfloom {

struct Quality {
  struct Gap {
    std::uint32_t variant;
    std::uint32_t x;
    std::uint32_t y;
  };
  struct Duplicate {
    std::uint32_t run;
    std::uint32_t earlier_run;
    bool is_copy;  // every value is the same; otherwise only the parameters are, in a study without repeats
  };
  // Over twice both of its neighbours along the last axis, or over twice the median of its repeats.
  struct Spike {
    const Study::Region* region;
    std::uint32_t configuration;
    double value;
    double expected;
  };
  // From runs of a variant whose other runs have the region.
  struct Absence {
    const Study::Region* region;
    std::size_t runs;
    std::uint32_t example_run;
  };

  bool is_grid = false;  // at least half of the combinations of variant, x and y were run
  std::vector<Gap> gaps;
  std::vector<Duplicate> duplicates;
  std::vector<Spike> spikes;  // of regions without children, the highest first
  std::vector<Absence> absences;
  std::size_t regions_of_some_variants = 0;
};

Quality check_quality(const Study& study);

}  // namespace perfloom
