#include "launch/helper_program.hpp"

#include <cstdio>
#include <cstring>

#include "model/error.hpp"
#include "model/shell.hpp"

namespace perfloom {

HelperResult run_helper(const std::vector<std::string>& command) {
  std::string line = "exec 2>&1 </dev/null;";
  for (const std::string& word : command) line += " " + shell_quoted(word);
  std::FILE* pipe = popen(line.c_str(), "r");  // NOLINT(bugprone-command-processor): every word is quoted
  if (pipe == nullptr) throw Error("cannot start {}: {}", command.front(), std::strerror(errno));
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  return {pclose(pipe) == 0, output};
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "perfloom-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw Error("cannot make {}: {}. Set TMPDIR.", name, std::strerror(errno));
  path = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_all(path, ignored);
}

}  // namespace perfloom
