// What a program or library on disk says about its own code.
#pragma once

#include <cstdint>
#include <memory>

#include <string>
#include <vector>

struct Dwfl;
struct Dwfl_Module;

namespace perfloom {

struct SourceLocation {
  std::string function;
  std::string file;
  int line = 0;
};

class DebugInfo {
 public:
  // Null unless `path` is still the file that ran: by its build id or, without one, by being older than the
  // run.
  static std::unique_ptr<DebugInfo> open(const std::string& path, std::string_view build_id,
                                         std::int64_t run_start);

  // Whatever is known of the call that returns to `offset`.
  [[nodiscard]] SourceLocation locate_call(std::uint64_t offset) const;

 private:
  struct Function {
    std::uint64_t begin;
    std::uint64_t end;
    const char* name;
  };

  void index_symbols();

  std::shared_ptr<Dwfl> session_;
  Dwfl_Module* module_ = nullptr;
  std::vector<Function> functions_;  // by address
};

}  // namespace perfloom
