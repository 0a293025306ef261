#include "report/surrogate_pictures.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/surrogate/predictor.hpp"

namespace perfloom {
namespace {

using namespace surrogate;

constexpr std::size_t kMostDots = 600;
constexpr int kSurfaceSteps = 20;
constexpr int kSliceSteps = 24;
constexpr std::size_t kSlices = 3;

// Four digits keep the page small.
double brief(double number) {
  if (!std::isfinite(number) || number == 0) return number;
  const double digits = 3 - std::floor(std::log10(std::abs(number)));
  const double power = std::pow(10.0, std::abs(digits));
  return digits > 0 ? std::round(number * power) / power : std::round(number / power) * power;
}

template <class Item>
Data::Numbers numbers_of(const std::vector<Item>& items, double Item::*number) {
  Data::Numbers numbers;
  numbers.reserve(items.size());
  for (const Item& item : items) numbers.push_back(brief(item.*number));
  return numbers;
}

class Painter {
 public:
  Painter(const Model& model, const Group& group)
      : model_(model), group_(group), counts_(model.parameters.size()) {
    for (std::size_t index = 0; index < counts_.size(); ++index) {
      for (const Sample& sample : group.samples) ++counts_[index][sample.at[index]];
      usual_[index] = popular_levels(index, 1)[0];
    }
  }

  // Over the first two parameters. Samples at other values of the rest move as the model says.
  [[nodiscard]] Data surface(const std::vector<Sample>& dots) const {
    const Vector xs = axis(0, kSurfaceSteps, 0);
    const Vector ys = axis(1, kSurfaceSteps, 0);
    std::vector<Point> points;
    for (const double y : ys) {
      for (const double x : xs) points.push_back({x, y, usual_[2], usual_[3]});
    }
    const std::size_t cells = points.size();
    for (std::size_t at = 0; at < dots.size() && counts_.size() > 2; ++at)
      points.insert(points.end(), {dots[at].at, {dots[at].at[0], dots[at].at[1], usual_[2], usual_[3]}});
    Data::Numbers heights = numbers_of(predict(model_, group_, points), &Prediction::value);
    Data::Numbers moved = numbers_of(dots, &Sample::value);
    const Warp& warp = group_.warp;
    for (std::size_t at = 0; cells + 2 * at < heights.size(); ++at) {
      const double shift = warp.forward(heights[cells + 2 * at + 1]) - warp.forward(heights[cells + 2 * at]);
      moved[at] = brief(warp.back(warp.forward(moved[at]) + shift));
    }
    heights.resize(cells);
    return Data::Object{{"x", xs}, {"y", ys}, {"z", heights}, {"dots", moved}};
  }

  // Along one parameter and a little beyond it, at a few sampled values of the others.
  [[nodiscard]] Data slices(std::size_t index) const {
    constexpr double kBeyond = 0.15;
    const Vector xs = axis(index, kSliceSteps, kBeyond);
    const std::vector<Point> anchors = anchors_for(index);
    std::vector<Point> points;
    for (const Point& anchor : anchors) {
      for (const double x : xs) points.emplace_back(anchor)[index] = x;
    }
    const std::vector<Prediction> all = predict(model_, group_, points);
    Data::List curves;
    for (auto first = all.begin(); first != all.end(); first += std::ssize(xs)) {
      const std::vector<Prediction> curve(first, first + std::ssize(xs));
      const Point& anchor = anchors[curves.size()];
      Data::Numbers measured_x;
      Data::Numbers measured;
      for (Sample sample : group_.samples) {
        const double x = std::exchange(sample.at[index], 0);
        if (sample.at != anchor) continue;
        measured_x.push_back(x);
        measured.push_back(brief(sample.value));
      }
      const Indices shown = some_of(measured.size(), kMostDots);
      curves.emplace_back(Data::Object{{"at", Data::Numbers(anchor.begin(), anchor.end())},
                                       {"value", numbers_of(curve, &Prediction::value)},
                                       {"low", numbers_of(curve, &Prediction::low)},
                                       {"high", numbers_of(curve, &Prediction::high)},
                                       {"measuredX", picked(measured_x, shown)},
                                       {"measured", picked(measured, shown)}});
    }
    return Data::Object{{"x", xs}, {"sampledUpTo", counts_[index].rbegin()->first}, {"curves", curves}};
  }

  [[nodiscard]] Data usual() const { return Data::Numbers(usual_.begin(), usual_.end()); }

 private:
  // The most sampled level in each of some equal parts of all; among equals, the nearest to the part's
  // middle.
  [[nodiscard]] Vector popular_levels(std::size_t index, std::size_t parts) const {
    const std::vector<std::pair<double, std::size_t>> levels(counts_[index].begin(), counts_[index].end());
    Vector popular;
    for (std::size_t part = 0; part < parts; ++part) {
      const std::size_t first = part * levels.size() / parts;
      const std::size_t end = (part + 1) * levels.size() / parts;
      std::size_t best = (first + end) / 2;
      for (std::size_t at = first; at < end; ++at) best = levels[at].second > levels[best].second ? at : best;
      if (first < end) popular.push_back(levels[best].first);
    }
    return popular;
  }

  // Each passes through a sample. The sliced parameter is 0.
  [[nodiscard]] std::vector<Point> anchors_for(std::size_t index) const {
    if (counts_.size() == 1) return {Point{}};
    const std::size_t other = index == 0 ? 1 : 0;
    const Space space(model_.parameters);
    std::vector<Point> anchors;
    for (const double level : popular_levels(other, kSlices)) {
      std::pair<double, Point> nearest{HUGE_VAL, {}};
      for (const Sample& sample : group_.samples) {
        if (sample.at[other] == level)
          nearest =
              std::min(nearest, {space.distance(space.site(sample.at).u, space.site(usual_).u), sample.at});
      }
      anchors.emplace_back(nearest.second)[index] = 0;
    }
    return anchors;
  }

  // Even in warped units, with values on both sides of each jump.
  [[nodiscard]] Vector axis(std::size_t index, int steps, double beyond) const {
    const Warp& warp = model_.parameters[index].warp;
    const double lowest = counts_[index].begin()->first;
    const double highest = counts_[index].rbegin()->first;
    std::set<double> values{lowest, highest};
    for (int step = 1; step <= steps && lowest < highest; ++step)
      values.insert(brief(
          warp.back(std::lerp(warp.forward(lowest), warp.forward(highest), (1 + beyond) * step / steps))));
    const double last = beyond > 0 ? *values.rbegin() : highest;
    for (const Step& step : model_.structure.steps) {
      for (int at = 1; step.parameter == index && at <= (step.periodic ? steps : 1); ++at)
        values.insert(
            {at * step.at, step.periodic ? std::min(at * step.at + 1, (at + 0.1) * step.at) : step.next});
    }
    return {values.lower_bound(lowest), values.upper_bound(last)};
  }

  const Model& model_;
  const Group& group_;
  std::vector<std::map<double, std::size_t>> counts_;  // of samples at each level of each parameter
  Point usual_{};
};

}  // namespace

Data::Object surrogate_pictures(const Fit& fit, std::size_t group) {
  const Model& model = fit.model;
  const std::vector<Sample>& samples = model.groups[group].samples;
  const Painter painter(model, model.groups[group]);
  std::vector<Sample> dots;
  const std::vector<HeldOut> held =
      picked(fit.held_out[group], some_of(fit.held_out[group].size(), kMostDots));
  dots.reserve(held.size());
  for (const HeldOut& one : held) dots.push_back(samples[one.sample]);
  Data::List places;
  Data::List slices;
  for (std::size_t index = 0; index < model.parameters.size(); ++index) {
    Data::Numbers place;
    for (const Sample& dot : dots) place.push_back(dot.at[index]);
    places.emplace_back(std::move(place));
    slices.push_back(painter.slices(index));
  }
  return {{"places", places},
          {"heldOut", numbers_of(held, &HeldOut::error)},
          {"usual", painter.usual()},
          {"logarithmic", model.groups[group].warp.knee == 0},
          {"surface", model.parameters.size() > 1 ? painter.surface(dots) : Data()},
          {"slices", slices}};
}

}  // namespace perfloom
