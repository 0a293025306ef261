// Source locations of one run's call sites: those stored in its profile, and those found in the files that
// ran.
#pragma once

#include <map>
#include <optional>

#include "io/debug_info.hpp"

namespace perfloom {

class ModuleSymbols {
 public:
  ModuleSymbols(std::string path, std::string build_id, std::int64_t run_start)
      : path_(std::move(path)), build_id_(std::move(build_id)), run_start_(run_start) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  SourceLocation locate_call(std::uint64_t offset);

 private:
  friend class SymbolTable;
  const DebugInfo* debug_info();

  std::string path_;
  std::string build_id_;
  std::int64_t run_start_;
  std::map<std::uint64_t, SourceLocation> calls_;

  std::optional<std::unique_ptr<DebugInfo>> debug_info_;  // opened at the first need
};

class SymbolTable {
 public:
  // `identity` is the build id, NUL and path.
  ModuleSymbols& module(std::string_view identity, std::int64_t run_start);

  void add_json(std::string_view json);
  [[nodiscard]] std::string to_json() const;

 private:
  std::map<std::string, ModuleSymbols, std::less<>> modules_;
};

}  // namespace perfloom
