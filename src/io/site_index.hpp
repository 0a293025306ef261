// Numbers call sites across ranks, whose modules lie at different addresses.
#pragma once

#include "io/rank_records.hpp"
#include "io/symbol_table.hpp"
#include "model/mpi_profile.hpp"

namespace perfloom {

class SiteIndex {
 public:
  explicit SiteIndex(SymbolTable& symbols) : symbols_(symbols) {}

  // Addresses given to site() belong to the rank last given here.
  void begin_rank(const RankRecords& rank);

  // Calls on one source line are one site, however often the compiler copied them.
  SiteId site(std::uint64_t address);

  // Labels each site with as little of its path as tells it from the others.
  [[nodiscard]] std::vector<Site> sites() const;
  // Whether it lies in a module of the current rank.
  [[nodiscard]] bool is_known(std::uint64_t address) const;

 private:
  struct Module {
    ModuleSymbols* symbols;
    std::unordered_map<std::uint64_t, SiteId> sites;  // by offset
  };
  struct Place {
    std::string path;    // of the source file, or else of the module
    std::string suffix;  // ":line" or "+0xoffset"
    SourceLocation location;
  };
  SiteId intern(Place place);

  SymbolTable& symbols_;
  std::map<std::string, Module, std::less<>> modules_;
  std::vector<std::pair<format::Module, Module*>> loaded_;
  Dictionary keys_;
  std::vector<Place> places_;
};

}  // namespace perfloom
