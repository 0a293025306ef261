#include "cli/commands.hpp"
#include "io/output.hpp"
#include "model/error.hpp"
#include "report/build.hpp"
#include "report/render.hpp"

namespace perfloom {

void run_report(const ReportOptions& options) {
  const std::string format = options.format.empty() ? extension_of(options.output) : options.format;
  const bool is_text = format.empty() || format == "text" || format == "txt";
  auto* render = render_text;
  if (format == "html" || format == "htm") {
    render = render_html;
  } else if (format == "json") {
    render = render_json;
  } else if (!is_text) {
    throw Error(
        "a report cannot be written as '{}'. Use --format text, html or json, or -o with .txt, .html or "
        ".json.",
        format);
  }
  const Document document = build_report(load(options.inputs), is_text ? Detail::kSummary : Detail::kFull);
  write_output(options.output, [&](std::ostream& out) { render(document, out); });
}

}  // namespace perfloom
