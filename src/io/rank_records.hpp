// One rank's image, split into checked records.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "format/rank_image.hpp"

namespace perfloom {

// Its text points into the image.
struct RankRecords {
  struct Module {
    format::Module range;
    std::string_view identity;  // build id, NUL, path
  };
  struct Region {
    format::Region times;
    std::string_view name;
  };

  struct Counter {
    format::Counter total;
    std::string_view name;
  };

  format::RankHeader header;
  std::map<std::string_view, std::string_view> facts;
  std::vector<Module> modules;
  std::vector<format::Thread> threads;
  std::vector<Region> regions;
  std::vector<format::Entry> entries;
  std::vector<format::Group> groups;
  std::vector<Counter> counters;

  [[nodiscard]] std::string_view fact(std::string_view name) const {
    const auto found = facts.find(name);
    return found != facts.end() ? found->second : "";
  }

  // Those whose names start with `prefix`, by the rest of their names.
  [[nodiscard]] std::map<std::string_view, std::string_view> facts_after(std::string_view prefix) const {
    std::map<std::string_view, std::string_view> found;
    for (auto item = facts.lower_bound(prefix); item != facts.end() && item->first.starts_with(prefix);
         ++item)
      found[item->first.substr(prefix.size())] = item->second;
    return found;
  }
};

using RankVisitor = std::function<void(const RankRecords&)>;

// These throw an Error that names the place within the profile; callers add the file's name.
void require_known_version(std::uint32_t version);
void for_each_rank(std::string_view images, const RankVisitor& visit);
void for_each_spooled_rank(const std::filesystem::path& spool, const RankVisitor& visit);

[[noreturn]] void damaged(std::string_view what);

}  // namespace perfloom
