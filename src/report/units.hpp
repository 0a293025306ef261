// Numbers as people read them: three digits, powers of 1024 for sizes, and of 1000 for rates.
#pragma once

#include "report/document.hpp"

namespace perfloom {

struct Scale {
  double divisor;
  std::string_view suffix;
};

// The multiple of `unit` that suits numbers of this size.
Scale scale_for(double magnitude, Unit unit);

std::string format_number(double number, Unit unit);

// Short forms for sentences.
namespace in_words {
inline std::string seconds(double value) { return format_number(value, Unit::kSeconds); }
inline std::string share(double value) { return format_number(value, Unit::kShare); }
inline std::string ratio(double value) { return format_number(value, Unit::kRatio); }
}  // namespace in_words

// Empty for a missing value.
std::string format_value(const Value& value, Unit unit);

// "1 rank", "2 ranks".
std::string counted(std::int64_t count, std::string_view noun);

// "rank 3", "ranks 0-2, 7", cut after a few ranges. `ranges` holds first and last ranks, in order.
std::string rank_list(const std::vector<std::pair<Rank, Rank>>& ranges);
std::string rank_list(const std::vector<Rank>& ranks);

inline bool is_numeric(Unit unit) { return unit != Unit::kText && unit != Unit::kCode; }

}  // namespace perfloom
