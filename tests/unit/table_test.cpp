#include "model/table.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <sstream>

#include "io/csv.hpp"

namespace perfloom {
namespace {

Table table_of(const std::vector<Cell>& cells) {
  std::vector<Table::Row> rows(cells.size());
  for (std::uint32_t index = 0; index < cells.size(); ++index) rows[index] = {0, index};
  return {{{"a b", [cells](Table::Row row) { return cells[row.index]; }}}, rows};
}

std::string body_of(const Table& table) {
  std::ostringstream out;
  write_csv(table, out);
  return out.str().substr(4);
}

RC_GTEST_PROP(Csv, NumbersReadBackExactly, (double real, std::int64_t whole)) {
  char* rest = nullptr;
  const std::string body = body_of(table_of({real, whole}));
  RC_ASSERT(std::strtod(body.c_str(), &rest) == real);
  RC_ASSERT(std::strtoll(rest, nullptr, 10) == whole);
}

TEST(Csv, TextStaysText) {
  EXPECT_EQ(body_of(table_of({"a,b", "say \"x\"", "=1+1", "-x\ny", -1.5, 100000.0})),
            "\"a,b\"\n\"say \"\"x\"\"\"\n'=1+1\n\"'-x\ny\"\n-1.5\n100000\n");
}

RC_GTEST_PROP(Table, OppositeConditionsSplitTheRows,
              (const std::vector<std::int64_t>& values, std::int64_t limit)) {
  Table below = table_of({values.begin(), values.end()});
  Table rest = below;
  below.keep_where("a b<" + std::to_string(limit));
  rest.keep_where("a b >= " + std::to_string(limit));
  RC_ASSERT(std::ssize(below.rows()) ==
            std::count_if(values.begin(), values.end(), [&](auto v) { return v < limit; }));
  RC_ASSERT(below.rows().size() + rest.rows().size() == values.size());
}

TEST(Table, MissingIsNeitherZeroNorNan) {
  const Table all = table_of({Cell(), 2.0, NAN, std::int64_t{0}, std::int64_t{10}});
  const auto where = [&](const char* condition) {
    Table table = all;
    table.keep_where(condition);
    return body_of(table);
  };
  EXPECT_EQ(where("a b < 1"), "0\n");
  EXPECT_EQ(where("a b ="), "\"\"\n");
  EXPECT_EQ(where("a b !="), "2\nnan\n0\n10\n");
  Table sorted = all;
  sorted.sort_by({"a b:desc"});
  EXPECT_EQ(body_of(sorted), "10\n2\n0\nnan\n\"\"\n");
}

}  // namespace
}  // namespace perfloom
