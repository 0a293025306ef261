// The method pmnf: a sum of a few products of powers and logarithms (the performance model normal form).
#pragma once

#include "analysis/surrogate/space.hpp"

namespace perfloom::surrogate {

using Formula = std::vector<Term>;

// The formula that describes the samples most briefly: relative errors count against it, and so do more
// terms, odd exponents and negative coefficients. With a `start`, only formulas near it are tried.
Formula search_formula(const Training& training, const Formula& start = {});

// The mean is NaN where the formula leaves the metric's domain.
std::vector<Estimate> predict_formula(const Training& training, const Formula& formula,
                                      const std::vector<Site>& sites);

// "0.25 + 1.3e-06 * size * log2(size) / ranks"
std::string formula_text(const Formula& formula, const std::vector<Parameter>& parameters);

}  // namespace perfloom::surrogate
