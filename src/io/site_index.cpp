#include "io/site_index.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace perfloom {
namespace {

// The last `parts` components of a path.
std::string_view tail(std::string_view path, int parts) {
  std::size_t start = path.size();
  while (parts-- > 0) {
    start = start == 0 ? std::string_view::npos : path.rfind('/', start - 1);
    if (start == std::string_view::npos) return path;
  }
  return path.substr(start + 1);
}

std::map<std::string_view, std::string_view> shortest_unique_tails(std::set<std::string_view> paths) {
  constexpr int kMostParts = 32;
  std::map<std::string_view, std::string_view> tails;
  for (int parts = 1; !paths.empty(); ++parts) {
    std::map<std::string_view, int> users;
    for (const std::string_view path : paths) ++users[tail(path, parts)];
    std::erase_if(paths, [&](std::string_view path) {
      const std::string_view candidate = tails[path] = parts <= kMostParts ? tail(path, parts) : path;
      return candidate == path || users[candidate] == 1;
    });
  }
  return tails;
}

}  // namespace

void SiteIndex::begin_rank(const RankRecords& rank) {
  loaded_.clear();
  for (const auto& [range, identity] : rank.modules) {
    auto known = modules_.find(identity);
    if (known == modules_.end()) {
      known =
          modules_.emplace(identity, Module{&symbols_.module(identity, rank.header.start_unix_seconds), {}})
              .first;
    }
    loaded_.emplace_back(range, &known->second);
  }
}

SiteId SiteIndex::site(std::uint64_t address) {
  for (const auto& [range, module] : loaded_) {
    if (address < range.begin || address >= range.end) continue;
    const std::uint64_t offset = address - range.load_bias;
    const auto [known, is_new] = module->sites.try_emplace(offset);
    if (!is_new) return known->second;
    const SourceLocation at = module->symbols->locate_call(offset);
    return known->second =
               intern(at.file.empty() ? Place{module->symbols->path(), fmt::format("+{:#x}", offset), at}
                                      : Place{at.file, fmt::format(":{}", at.line), at});
  }
  return intern({"(generated code)", "", {}});
}

bool SiteIndex::is_known(std::uint64_t address) const {
  return std::any_of(loaded_.begin(), loaded_.end(), [&](const auto& module) {
    return address >= module.first.begin && address < module.first.end;
  });
}

SiteId SiteIndex::intern(Place place) {
  const SiteId id = keys_.intern(place.path + place.suffix);
  if (id == places_.size()) places_.push_back(std::move(place));
  return id;
}

std::vector<Site> SiteIndex::sites() const {
  std::set<std::string_view> paths;
  for (const Place& place : places_) paths.insert(place.path);
  const auto tails = shortest_unique_tails(std::move(paths));
  std::vector<Site> sites;
  sites.reserve(places_.size());
  for (const Place& place : places_) {
    sites.push_back(
        {std::string(tails.at(place.path)) + place.suffix, place.location.function, place.location.file});
  }
  return sites;
}

}  // namespace perfloom
