#include "report/units.hpp"

#include <gtest/gtest.h>

#include "model/shell.hpp"

namespace perfloom {
namespace {

TEST(Units, KeepThreeDigitsAcrossBoundaries) {
  EXPECT_EQ(format_number(0, Unit::kSeconds), "0 s");
  EXPECT_EQ(format_number(2.5e-8, Unit::kSeconds), "25 ns");
  EXPECT_EQ(format_number(0.9994, Unit::kSeconds), "999 ms");
  EXPECT_EQ(format_number(0.9996, Unit::kSeconds), "1.00 s");
  EXPECT_EQ(format_number(9.996, Unit::kSeconds), "10.0 s");
  EXPECT_EQ(format_number(86400, Unit::kSeconds), "86,400 s");
  EXPECT_EQ(format_number(1023, Unit::kBytes), "1,023 B");
  EXPECT_EQ(format_number(3 * 0x1p30, Unit::kBytes), "3.00 GiB");
  EXPECT_EQ(format_number(1048577, Unit::kExactBytes), "1,048,577 B");
  EXPECT_EQ(format_number(1e-5, Unit::kShare), "<0.1%");
  EXPECT_EQ(format_value(Value(), Unit::kCount), "");
}

TEST(Units, ListRanksAsRanges) {
  EXPECT_EQ(rank_list(std::vector<Rank>{4}), "rank 4");
  EXPECT_EQ(rank_list(std::vector<Rank>{0, 1, 2, 7}), "ranks 0-2, 7");
  EXPECT_EQ(rank_list(std::vector<Rank>{0, 2, 4, 6, 8, 10, 12, 14, 16, 17}),
            "ranks 0, 2, 4, 6, 8, 10, 12, 14 and 2 more");
}

TEST(Shell, QuotesWhatAShellWouldRead) {
  EXPECT_EQ(shell_quoted("./a-b.c"), "./a-b.c");
  EXPECT_EQ(shell_quoted(""), "''");
  EXPECT_EQ(shell_quoted("it's $x"), R"('it'\''s $x')");
}

}  // namespace
}  // namespace perfloom
