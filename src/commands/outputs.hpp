// Where a command's result goes, and in which format.
#pragma once

#include <filesystem>

#include "report/document.hpp"

namespace perfloom {

struct DocumentOutput {
  enum class Format : std::uint8_t { kText, kHtml, kJson };

  std::filesystem::path path;
  std::string format_name;

  // The format's name, else the file's extension.
  [[nodiscard]] std::string wanted() const;
  // Throws for any other.
  [[nodiscard]] Format format() const;
  [[nodiscard]] bool wants_ipm_log() const { return wanted() == "ipm-xml" || wanted() == "xml"; }

  void render(const Document& document, std::ostream& out) const;
  void write(const Document& document) const;
};

// In lower case, without the dot.
std::string extension_of(const std::filesystem::path& path);

// These throw if the name promises another format.
void require_csv_name(const std::filesystem::path& path);
void require_model_name(const std::filesystem::path& path);

}  // namespace perfloom
