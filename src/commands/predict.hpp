#pragma once

#include "io/source.hpp"
#include "model/surrogate.hpp"

namespace perfloom {

struct PredictRequest {
  std::vector<std::string> grid;
  std::string fastest;
  std::string largest;
  std::optional<double> efficiency;
  bool weak = false;
};

// Without `points`, the request's grid gives them. The result owns its data.
Table make_predictions(const std::shared_ptr<const surrogate::Model>& model, Source* points,
                       const PredictRequest& request, const Warn& warn);

}  // namespace perfloom
