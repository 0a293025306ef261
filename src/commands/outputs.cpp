#include "commands/outputs.hpp"

#include "io/output.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "report/render.hpp"

namespace perfloom {

std::string DocumentOutput::wanted() const { return format_name.empty() ? extension_of(path) : format_name; }

DocumentOutput::Format DocumentOutput::format() const {
  const std::string name = wanted();
  if (name.empty() || name == "text" || name == "txt") return Format::kText;
  if (name == "html" || name == "htm") return Format::kHtml;
  if (name == "json") return Format::kJson;
  throw Error(
      "a report cannot be written as '{}'. Use --format text, html or json, or -o with .txt, .html or .json.",
      name);
}

void DocumentOutput::render(const Document& document, std::ostream& out) const {
  const Format chosen = format();
  (chosen == Format::kText   ? render_text
   : chosen == Format::kHtml ? render_html
                             : render_json)(document, out);
}

void DocumentOutput::write(const Document& document) const {
  write_output(path, [&](std::ostream& out) { render(document, out); });
}

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string().erase(0, 1));
}

void require_csv_name(const std::filesystem::path& path) {
  if (path.has_extension() && extension_of(path) != "csv")
    throw Error("-o {}: a table is written as CSV, so the name must end in .csv", path.string());
}

void require_model_name(const std::filesystem::path& path) {
  if (path.has_extension() && extension_of(path) != "json")
    throw Error("-o {}: the model's name must end in .json. --report FILE writes a report.", path.string());
}

}  // namespace perfloom
