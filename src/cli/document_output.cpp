#include "cli/document_output.hpp"

#include "io/output.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "report/render.hpp"

namespace perfloom {

void DocumentOutput::add_options(Command command) {
  command.option({"-o,--output", "FILE", "Write to a .txt, .html or .json file"}, path);
  command.option({"--format", "FORMAT", "text, html or json [by the file's extension, else text]"},
                 format_name);
}

DocumentOutput::Format DocumentOutput::format() const {
  const std::string name = format_name.empty() ? extension_of(path) : format_name;
  if (name.empty() || name == "text" || name == "txt") return Format::kText;
  if (name == "html" || name == "htm") return Format::kHtml;
  if (name == "json") return Format::kJson;
  throw Error(
      "a report cannot be written as '{}'. Use --format text, html or json, or -o with .txt, .html or .json.",
      name);
}

void DocumentOutput::write(const Document& document) const {
  const Format chosen = format();
  auto* render = chosen == Format::kText ? render_text : chosen == Format::kHtml ? render_html : render_json;
  write_output(path, [&](std::ostream& out) { render(document, out); });
}

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string().erase(0, 1));
}

}  // namespace perfloom
