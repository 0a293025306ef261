// Which files the paths on a command line stand for, and what each holds.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace perfloom {

enum class FileKind : std::uint8_t { kUnknown, kProfile, kCali, kJsonSplit, kIpm, kBench };

// By its extension where that is a format's own, else by its first bytes.
FileKind kind_of_file(const std::string& path);

// False if the file is empty or cut short.
bool ends_like_json(const std::string& path);

struct FoundFile {
  std::string path;
  FileKind kind;
};

struct FoundFiles {
  std::vector<FoundFile> files;  // each once, however many paths lead to it
  std::vector<std::string> warnings;
  std::vector<std::string> failures;
};

// Folders are searched in order of name, and files of no known kind in them are passed over.
FoundFiles find_files(const std::vector<std::filesystem::path>& paths);

}  // namespace perfloom
