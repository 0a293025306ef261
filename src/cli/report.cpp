#include "cli/commands.hpp"
#include "io/ipm.hpp"
#include "io/output.hpp"
#include "model/error.hpp"
#include "report/build.hpp"
#include "report/render.hpp"

namespace perfloom {

void run_report(const ReportOptions& options) {
  const std::string format = options.format.empty() ? extension_of(options.output) : options.format;
  if (format == "ipm-xml" || format == "xml") {
    const Ensemble ensemble = load(options.inputs);
    const Run& run = ensemble.runs.front();
    if (ensemble.runs.size() > 1 || run.is_benchmark())
      throw Error("an IPM log holds one profiled run. Give a single profile.");
    if (std::error_code ignored; equivalent(options.output, run.path, ignored))
      throw Error("-o {} would overwrite its own input. Choose another name.", run.path);
    return write_output(options.output, [&](std::ostream& out) { write_ipm_log(run, out); });
  }
  const bool is_text = format.empty() || format == "text" || format == "txt";
  auto* render = render_text;
  if (format == "html" || format == "htm") {
    render = render_html;
  } else if (format == "json") {
    render = render_json;
  } else if (!is_text) {
    throw Error(
        "a report cannot be written as '{}'. Use --format text, html, json or ipm-xml, or -o with .txt, "
        ".html, .json or .xml.",
        format);
  }
  const Document document =
      build_report(load(options.inputs), is_text ? detail_named(options.detail) : Detail::kFull);
  write_output(options.output, [&](std::ostream& out) { render(document, out); });
}

}  // namespace perfloom
