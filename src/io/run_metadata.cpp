#include "io/run_metadata.hpp"

#include <fmt/chrono.h>

#include <sstream>

#include "model/cell.hpp"
#include "model/shell.hpp"

namespace perfloom {
namespace {

// "Open MPI v4.1.4, package: ..." goes on to name the builder's account and host.
std::string short_mpi_version(std::string_view version) {
  std::istringstream words{std::string(version.substr(0, version.find(", package")))};
  std::string joined;
  for (std::string word; words >> word;) {
    if (word != "Version:") joined += (joined.empty() ? "" : " ") + word;
  }
  return joined;
}

}  // namespace

decltype(Run::metadata) run_metadata(const RankRecords& rank) {
  decltype(Run::metadata) values;
  std::istringstream words{std::string(rank.fact(format::fact::kCommand))};
  std::string command;
  for (std::string word; std::getline(words, word, '\0');) {
    if (command.empty()) values[metadata::kProgram] = std::filesystem::path(word).filename().string();
    command += (command.empty() ? "" : " ") + shell_quoted(word);
  }
  values[metadata::kCommand] = command;
  values[metadata::kMpi] = short_mpi_version(rank.fact(format::fact::kMpi));
  values[metadata::kStart] =
      fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(rank.header.start_unix_seconds)));
  for (const auto& [name, value] : rank.facts) {
    if (name.starts_with(format::fact::kSettingPrefix)) values.emplace(name, number_or_text(value));
  }
  return values;
}

}  // namespace perfloom
