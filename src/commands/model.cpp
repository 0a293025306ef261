#include "commands/model.hpp"

#include "analysis/surrogate/predictor.hpp"
#include "commands/option_checks.hpp"
#include "commands/outputs.hpp"
#include "commands/table.hpp"
#include "io/output.hpp"
#include "io/surrogate_file.hpp"

namespace perfloom {

surrogate::Fit fit_model(Source& source, const ModelRequest& request, const Warn& warn) {
  std::vector<std::string> methods{"auto"};
  methods.insert(methods.end(), surrogate::kMethodNames.begin(), surrogate::kMethodNames.end());
  require_choice("--method", request.method, methods);
  surrogate::Fit fit =
      surrogate::fit(select_rows(source, request.selection, warn),
                     {request.columns, surrogate::method_named(request.method), request.steps});
  for (const std::string& warning : fit.warnings) warn(warning);
  return fit;
}

std::vector<surrogate::Suggestion> suggest_runs(const surrogate::Fit& fit, const SuggestRequest& request) {
  require_range("--suggest", request.count, 1);
  return suggest(fit.model, {static_cast<std::size_t>(request.count), parse_grid(fit.model, request.grid),
                             request.cores, fit.nested});
}

void save_model(const surrogate::Model& model, const std::filesystem::path& path) {
  require_model_name(path);
  write_output(path, [&](std::ostream& out) { write_surrogate(model, out); });
}

surrogate::Model load_model(const std::filesystem::path& path) {
  return read_surrogate(path, surrogate::check_model);
}

}  // namespace perfloom
