#pragma once

#include "analysis/surrogate/fit.hpp"
#include "analysis/surrogate/suggest.hpp"
#include "io/selection.hpp"

namespace perfloom {

struct ModelRequest {
  Selection selection;
  surrogate::Columns columns;
  std::string method = "auto";
  std::vector<std::string> steps{};
};

surrogate::Fit fit_model(Source& source, const ModelRequest& request, const Warn& warn);

struct SuggestRequest {
  std::int64_t count = 1;
  std::vector<std::string> grid{};
  std::string cores{};
};

std::vector<surrogate::Suggestion> suggest_runs(const surrogate::Fit& fit, const SuggestRequest& request);

void save_model(const surrogate::Model& model, const std::filesystem::path& path);
surrogate::Model load_model(const std::filesystem::path& path);

}  // namespace perfloom
