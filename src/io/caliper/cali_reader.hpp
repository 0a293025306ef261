#pragma once

#include "io/caliper/cali_syntax.hpp"
#include "io/caliper/combine.hpp"
#include "io/limits.hpp"

namespace perfloom::caliper {

// Adds .cali files to an ensemble. Files of one program repeat most of their text, so a reader keeps what it
// has worked out from one file to the next.
class CaliReader {
 public:
  CaliReader(Grain grain, RegionEnsemble& ensemble) : grain_(grain), ensemble_(ensemble) {}

  // `text` is followed by CaliSyntax::kPadding zeros. Throws an Error with line and cause.
  void read(std::string path, std::string_view text);

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Definition {
    std::string_view name;
    std::string_view alias;
    std::string_view unit;
    bool is_number = false;
    bool is_whole = false;
    bool is_rank = false;
    std::uint64_t properties = 0;
    std::uint32_t column = kNone;
  };
  // What is known of a node of the current file.
  struct Memo {
    std::uint32_t definition = kNone;
    NodeId region = kNone;
    Rank rank = kAnyRank;
    std::uint32_t path_bytes = 0;
    bool is_visited = false;
  };
  struct KnownSetting {
    std::string name;
    std::string text;
    bool is_number = false;
    const Setting* setting = nullptr;
  };

  Definition& definition(NodeIndex attribute);
  Definition& define(NodeIndex attribute);
  void give_column(NodeIndex attribute, bool is_immediate);
  void choose_columns();
  const std::vector<NodeIndex>& attributes_of(const Record& record);
  [[nodiscard]] bool is_in_path(const Definition& attribute) const;
  const Memo& context_of(NodeIndex node);
  void for_each_value(const Record& record, const auto& visit);
  void append_chain(NodeId chain, std::size_t path_bytes, RowKey& key, std::uint32_t line);
  void read_record(const Record& record, Measurements& data);
  void read_references(const Record& record, Measurements& data);
  const Setting* setting(std::size_t place, const Definition& attribute, std::string_view text,
                         std::uint32_t line);
  std::vector<const Setting*> read_globals();
  const Combiner& combiner();

  Grain grain_;
  RegionEnsemble& ensemble_;
  CaliSyntax file_;
  limits::Expansion expansion_;
  std::vector<Memo> memos_;
  std::vector<Definition> definitions_;
  std::vector<std::uint32_t> columns_;  // their definitions
  bool has_nested_ = false;
  std::string_view listed_;  // the list of attributes that `list_` holds
  std::vector<NodeIndex> list_;
  std::vector<NodeIndex> chain_;
  std::string signature_;
  std::unordered_map<std::string, Combiner> combiners_;  // by the signature of their attributes
  std::vector<KnownSetting> known_settings_;
};

}  // namespace perfloom::caliper
