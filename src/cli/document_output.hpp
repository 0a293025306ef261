// -o and --format of the subcommands that write a Document.
#pragma once

#include "cli/command.hpp"
#include "report/document.hpp"

namespace perfloom {

struct DocumentOutput {
  enum class Format : std::uint8_t { kText, kHtml, kJson };

  std::filesystem::path path;
  std::string format_name;

  void add_options(Command command);
  // By --format, else by the file's extension. Throws for any other.
  [[nodiscard]] Format format() const;
  void write(const Document& document) const;
};

// In lower case, without the dot.
std::string extension_of(const std::filesystem::path& path);

}  // namespace perfloom
