#pragma once

#include "numerics/clustering/matrix.hpp"

namespace perfloom {

struct Eigenpair {
  double value = 0;
  std::vector<double> vector;  // of length 1
};

enum class Accuracy : unsigned char { kValue, kVector };

// The largest of a Gram matrix of standardised columns, cut down to `columns` and the same rows. Where it is
// a multiple one, `seed` picks the vector.
Eigenpair largest_eigenpair(const ColumnMatrix& gram, const std::vector<std::size_t>& columns,
                            Accuracy accuracy, unsigned seed = 0);

}  // namespace perfloom
