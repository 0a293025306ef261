// A tree of values, as in JSON, without the library that is slow to compile.
#pragma once

#include <concepts>

#include "model/ensemble.hpp"

namespace perfloom {

struct Data {
  using List = std::vector<Data>;
  using Object = std::vector<std::pair<std::string, Data>>;
  using Numbers = std::vector<double>;  // NaN is written as null

  Data() = default;
  Data(bool flag) : held(flag) {}
  template <std::integral Whole>
  Data(Whole number) : held(Value(static_cast<std::int64_t>(number))) {}
  Data(double number) : held(Value(number)) {}
  Data(const char* text) : held(Value(text)) {}
  Data(std::string_view text) : held(Value(std::string(text))) {}
  Data(std::string text) : held(Value(std::move(text))) {}
  Data(Value value) : held(std::move(value)) {}
  Data(Numbers numbers) : held(std::move(numbers)) {}
  Data(List list) : held(std::move(list)) {}
  Data(Object object) : held(std::move(object)) {}
  template <class Item>
  Data(const std::vector<Item>& items) : held(List(items.begin(), items.end())) {}

  std::variant<Value, bool, Numbers, List, Object> held;
};

}  // namespace perfloom
