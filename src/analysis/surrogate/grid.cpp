#include "analysis/surrogate/grid.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "model/cell.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom::surrogate {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(trimmed(text.substr(0, end)));
  }
  return parts;
}

void add_item(std::string_view item, const std::string& place, std::set<double>& values) {
  Vector numbers;
  for (const std::string_view part : split(item, ':')) {
    const auto number = parse_scaled(part);
    if (!number || !std::isfinite(*number)) throw Error("{}: '{}' is no number", place, part);
    numbers.push_back(static_cast<double>(*number));
  }
  const double first = numbers[0];
  const double last = numbers[numbers.size() > 1 ? 1 : 0];
  const bool doubles = numbers.size() == 2;
  const double step = numbers.size() == 3 ? numbers[2] : 1;
  if (numbers.size() > 3 || last < first || step <= 0 || (doubles && first <= 0))
    throw Error("{}: '{}' is neither FIRST:LAST:STEP nor FIRST:LAST, which doubles from a positive number",
                place, item);
  const double steps = 1e-9 + (doubles ? std::log2(last / first) : (last - first) / step);
  if (steps + length_of(values) > kMostGridPoints)
    throw Error("{}: a grid has at most {} points", place, kMostGridPoints);
  for (int at = 0; at <= steps; ++at) values.insert(doubles ? std::ldexp(first, at) : first + at * step);
}

}  // namespace

std::size_t parameter_named(const Model& model, std::string_view name, std::string_view option) {
  std::string names;
  for (std::size_t index = 0; index < model.parameters.size(); ++index) {
    if (model.parameters[index].name == name) return index;
    names += (index == 0 ? "" : ", ") + model.parameters[index].name;
  }
  throw Error("{}: '{}' is no parameter of the model. It has: {}", option, name, names);
}

std::string fault_of(const Parameter& parameter, double value) {
  if (value > 0 || parameter.warp.knee > 0) return "";
  return fmt::format("{} is {}, but the model knows only positive values", parameter.name, value);
}

Grid parse_grid(const Model& model, const std::vector<std::string>& texts, std::string_view option) {
  Grid grid(model.parameters.size());
  for (const std::string_view text : texts) {
    const std::string place = fmt::format("{} {}", option, text);
    const std::size_t equals = text.rfind('=');
    if (equals == std::string_view::npos) throw Error("{}: it must be PARAMETER=VALUES", place);
    const std::size_t index = parameter_named(model, trimmed(text.substr(0, equals)), place);
    std::set<double> values(grid[index].begin(), grid[index].end());
    for (const std::string_view item : split(text.substr(equals + 1), ',')) add_item(item, place, values);
    if (const std::string fault = fault_of(model.parameters[index], *values.begin()); !fault.empty())
      throw Error("{}: {}", place, fault);
    grid[index].assign(values.begin(), values.end());
  }
  return grid;
}

Vector values_within(const Model& model, std::size_t parameter, std::size_t most) {
  std::set<double> sampled;
  for (const Group& group : model.groups) {
    for (const Sample& sample : group.samples) sampled.insert(sample.at[parameter]);
  }
  const auto& [name, warp, lowest, highest] = model.parameters[parameter];
  std::int64_t divisor = 0;
  bool whole = true;
  bool doubling = lowest > 0;
  for (const double value : sampled) {
    whole &= value == std::round(value) && std::abs(value) < 1e18;
    if (whole) divisor = std::gcd(divisor, static_cast<std::int64_t>(value));
    doubling = doubling && value == std::ldexp(lowest, std::ilogb(value / lowest));
  }
  std::set<double> values{lowest, highest};
  const auto stride = static_cast<double>(std::max<std::int64_t>(divisor, 1));
  const auto count = static_cast<double>(most);
  if (doubling) {
    for (int at = 1; std::ldexp(lowest, at) < highest; ++at) values.insert(std::ldexp(lowest, at));
  } else if (whole && highest - lowest <= stride * count) {
    for (int at = 1; lowest + at * stride < highest; ++at) values.insert(lowest + at * stride);
  } else if (lowest < highest) {
    for (std::size_t at = 1; at < most; ++at) {
      const double value =
          warp.back(std::lerp(warp.forward(lowest), warp.forward(highest), static_cast<double>(at) / count));
      values.insert(whole ? stride * std::round(value / stride) : value);
    }
    // The last value before a jump is often the best.
    for (const Step& step : model.structure.steps) {
      for (int at = 1; step.parameter == parameter && at <= (step.periodic ? count / 2 : 1); ++at) {
        if (at * step.at > lowest && at * step.at < highest) values.insert(at * step.at);
      }
    }
  }
  return {values.begin(), values.end()};
}

std::vector<Point> points_of(const Grid& grid) {
  std::vector<Point> points(1);
  for (std::size_t index = 0; index < grid.size(); ++index) {
    if (grid[index].empty()) continue;
    if (points.size() * grid[index].size() > kMostGridPoints)
      throw Error("--grid: a grid has at most {} points", kMostGridPoints);
    std::vector<Point> more;
    for (const Point& point : points) {
      for (const double value : grid[index]) more.emplace_back(point)[index] = value;
    }
    points = std::move(more);
  }
  return points;
}

}  // namespace perfloom::surrogate
