#include "io/symbol_table.hpp"

#include <fmt/format.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "io/limits.hpp"
#include "io/rank_records.hpp"

namespace perfloom {
namespace {

using Json = nlohmann::json;

}  // namespace

const DebugInfo* ModuleSymbols::debug_info() {
  if (!debug_info_) debug_info_ = DebugInfo::open(path_, build_id_, run_start_);
  return debug_info_->get();
}

SourceLocation ModuleSymbols::locate_call(std::uint64_t offset) {
  if (const auto known = calls_.find(offset); known != calls_.end()) return known->second;
  // Profiles are read in parallel, and libdw makes no promise for threads.
  static std::mutex libdw;
  const std::scoped_lock lock(libdw);
  const DebugInfo* info = debug_info();
  return info != nullptr ? calls_[offset] = info->locate_call(offset) : SourceLocation();
}

ModuleSymbols& SymbolTable::module(std::string_view identity, std::int64_t run_start) {
  const std::size_t split = identity.find('\0');
  if (split == std::string_view::npos) damaged("a module has no path");
  const std::string build_id(identity.substr(0, split));
  const std::string path(identity.substr(split + 1));
  // A build id names the code wherever the file lies.
  return modules_.try_emplace(build_id.empty() ? path : build_id, path, build_id, run_start).first->second;
}

void SymbolTable::add_json(std::string_view json) {
  limits::require_shallow_json(json);
  try {
    for (const Json& stored : Json::parse(json)) {
      ModuleSymbols& symbols =
          module(stored.at("build_id").get<std::string>() + '\0' + stored.at("path").get<std::string>(), 0);

      for (const Json& call : stored.at("calls")) {
        if (!call.at("offset").is_number_unsigned() || !call.at("line").is_number_integer())
          damaged("a call site's offset or line is no whole number");
        symbols.calls_[call.at("offset")] = {call.at("function"), call.at("file"), call.at("line")};
      }
    }
  } catch (const Json::exception& error) {
    damaged(fmt::format("its call sites do not parse: {:.200}", error.what()));
  }
}

std::string SymbolTable::to_json() const {
  Json stored = Json::array();
  for (const auto& [key, symbols] : modules_) {
    if (symbols.calls_.empty()) continue;  // not found here; a later reader may have it
    Json calls = Json::array();
    for (const auto& [offset, at] : symbols.calls_) {
      calls.push_back({{"offset", offset}, {"function", at.function}, {"file", at.file}, {"line", at.line}});
    }
    stored.push_back({{"build_id", symbols.build_id_},
                      {"path", symbols.path_},

                      {"calls", std::move(calls)}});
  }
  return stored.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace perfloom
