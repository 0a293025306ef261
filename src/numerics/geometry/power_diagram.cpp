// Straight cuts give a first tiling with the right areas. Its centroids seed a power diagram, whose weights
// follow by damped Newton steps (arXiv 1603.05579) while Lloyd's moves make the cells round.
#include "numerics/geometry/power_diagram.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

namespace perfloom {
namespace {

constexpr std::size_t kBorder = SIZE_MAX;

struct Cell {
  Polygon corners;
  std::vector<std::size_t> neighbours;  // beyond the edge that starts at each corner
};

// Keeps the part where dot(normal, point - origin) <= offset.
void clip(Cell& cell, PlanePoint origin, PlanePoint normal, double offset, std::size_t neighbour) {
  const auto excess = [&](PlanePoint point) { return dot(normal, point - origin) - offset; };
  if (std::none_of(cell.corners.begin(), cell.corners.end(), [&](PlanePoint at) { return excess(at) > 0; }))
    return;
  thread_local Cell kept;
  kept.corners.clear();
  kept.neighbours.clear();
  const auto keep = [](PlanePoint corner, std::size_t beyond) {
    kept.corners.push_back(corner);
    kept.neighbours.push_back(beyond);
  };
  for (std::size_t at = 0; at < cell.corners.size(); ++at) {
    const PlanePoint from = cell.corners[at];
    const PlanePoint to = cell.corners[at + 1 < cell.corners.size() ? at + 1 : 0];
    const double here = excess(from);
    const double there = excess(to);
    if (here <= 0) keep(from, here == 0 && there > 0 ? neighbour : cell.neighbours[at]);
    if (here * there < 0)
      keep(from + here / (here - there) * (to - from), here < 0 ? neighbour : cell.neighbours[at]);
  }
  std::swap(cell, kept);
}

Cell whole(const Polygon& polygon) { return {polygon, std::vector(polygon.size(), kBorder)}; }

double perimeter_of(const Polygon& polygon) {
  double length = 0;
  for (std::size_t at = 0; at < polygon.size(); ++at) {
    const PlanePoint edge = polygon[(at + 1) % polygon.size()] - polygon[at];
    length += std::sqrt(dot(edge, edge));
  }
  return length;
}

// The second part has `share` of the area, and lies against `normal`.
std::pair<Polygon, Polygon> cut(const Polygon& polygon, PlanePoint normal, double share, int halvings) {
  const PlanePoint origin =
      *std::min_element(polygon.begin(), polygon.end(),
                        [&](PlanePoint a, PlanePoint b) { return dot(normal, a) < dot(normal, b); });
  const double wanted = share * area_of(polygon);
  const Cell uncut = whole(polygon);
  Cell second;
  double offset = 0;
  double step = 0;
  for (const PlanePoint corner : polygon) step = std::max(step, dot(normal, corner - origin));
  for (bool is_small = true; halvings-- > 0; is_small = area_of(second.corners) < wanted) {
    step /= 2;
    offset += is_small ? step : -step;
    clip(second = uncut, origin, normal, offset, kBorder);
  }
  Cell first = uncut;
  clip(first, origin, -1 * normal, -offset, kBorder);
  return {std::move(first.corners), std::move(second.corners)};
}

// `areas` descend, so that cells of like size lie together. Each cut is the shortest of a few directions.
void bisect(const Polygon& polygon, std::span<const double> areas, int halvings,
            std::vector<Polygon>& cells) {
  constexpr int kDirections = 7;  // odd and askew, or equal weights would give a grid
  constexpr int kRoughHalvings = 12;
  if (areas.size() == 1) return cells.push_back(polygon);
  const double total = std::accumulate(areas.begin(), areas.end(), 0.0);
  std::size_t count = 1;
  for (double sum = areas[0]; count + 1 < areas.size() && sum + areas[count] / 2 < total / 2;)
    sum += areas[count++];
  const auto rest = areas.subspan(count);
  const double share = std::accumulate(rest.begin(), rest.end(), 0.0) / total;
  const int for_share = -std::ilogb(share);
  PlanePoint best;
  double shortest = INFINITY;
  for (int direction = 0; direction < kDirections; ++direction) {
    const double angle = std::numbers::pi * (1.1 + 2.0 * direction / kDirections);
    const PlanePoint normal{std::cos(angle), std::sin(angle)};
    const auto [first, second] = cut(polygon, normal, share, kRoughHalvings + for_share);
    const double length = perimeter_of(first) + perimeter_of(second);
    if (length < shortest) best = normal;
    shortest = std::min(shortest, length);
  }
  const auto [first, second] = cut(polygon, best, share, halvings + for_share);
  bisect(first, areas.first(count), halvings, cells);
  bisect(second, rest, halvings, cells);
}

struct Site {
  PlanePoint at;
  double weight = 0;
};

// Sites that are near in their order are near in the plane, so halving the order gives a search tree.
class SiteTree {
 public:
  explicit SiteTree(const std::vector<Site>& sites) : sites_(sites), boxes_(2 * sites.size()) {
    build(1, 0, sites.size());
  }

  void clip_by(std::size_t other, std::size_t own, Cell& cell) const {
    if (other == own || other == kBorder) return;
    const PlanePoint apart = sites_[other].at - sites_[own].at;
    clip(cell, sites_[own].at, apart, (dot(apart, apart) + (sites_[own].weight - sites_[other].weight)) / 2,
         other);
  }

  void clip_by_all(std::size_t own, Cell& cell) const { visit(1, 0, sites_.size(), own, cell); }

 private:
  static constexpr std::size_t kLeafSites = 6;
  struct Box {
    PlanePoint low;
    PlanePoint high;
    double weight;  // the largest
  };

  void build(std::size_t node, std::size_t begin, std::size_t end) {
    Box& box = boxes_[node] = {sites_[begin].at, sites_[begin].at, sites_[begin].weight};
    for (std::size_t index = begin; index < end; ++index) {
      const auto [at, weight] = sites_[index];
      box = {{std::min(box.low.x, at.x), std::min(box.low.y, at.y)},
             {std::max(box.high.x, at.x), std::max(box.high.y, at.y)},
             std::max(box.weight, weight)};
    }
    if (end - begin <= kLeafSites) return;
    build(2 * node, begin, (begin + end) / 2);
    build(2 * node + 1, (begin + end) / 2, end);
  }

  void visit(std::size_t node, std::size_t begin, std::size_t end, std::size_t own, Cell& cell) const {
    const Box& box = boxes_[node];
    const auto may_be_taken = [&](PlanePoint corner) {
      const PlanePoint to_box = corner - PlanePoint{std::clamp(corner.x, box.low.x, box.high.x),
                                                    std::clamp(corner.y, box.low.y, box.high.y)};
      const PlanePoint to_own = corner - sites_[own].at;
      return dot(to_box, to_box) - box.weight <= dot(to_own, to_own) - sites_[own].weight;
    };
    if (std::none_of(cell.corners.begin(), cell.corners.end(), may_be_taken)) return;
    if (end - begin > kLeafSites) {
      visit(2 * node, begin, (begin + end) / 2, own, cell);
      return visit(2 * node + 1, (begin + end) / 2, end, own, cell);
    }
    for (std::size_t other = begin; other < end; ++other) {
      if (std::find(cell.neighbours.begin(), cell.neighbours.end(), other) == cell.neighbours.end())
        clip_by(other, own, cell);
    }
  }

  const std::vector<Site>& sites_;
  std::vector<Box> boxes_;
};

struct Link {
  std::size_t from;
  std::size_t to;
  double strength;
};

// Solves the links' Laplace equation by conjugate gradients, with the first unknown held at 0.
std::vector<double> solve_laplace(const std::vector<Link>& links, std::vector<double> residual,
                                  double tolerance) {
  const std::size_t count = residual.size();
  std::vector<double> diagonal(count), solution(count), direction(count), image(count);
  for (const Link& link : links) diagonal[link.from] += link.strength;
  double first_norm = 0;
  double last_norm = 1;
  for (std::size_t round = 0; round < 2 * count + 20; ++round) {
    double norm = 0;
    for (std::size_t at = 1; at < count; ++at) norm += residual[at] * residual[at] / diagonal[at];
    if (round == 0) first_norm = norm;
    if (!(norm > tolerance * tolerance * first_norm)) break;
    for (std::size_t at = 1; at < count; ++at) {
      direction[at] = residual[at] / diagonal[at] + norm / last_norm * direction[at];
      image[at] = diagonal[at] * direction[at];
    }
    for (const Link& link : links) image[link.from] -= link.strength * direction[link.to];
    const double step = norm / std::inner_product(direction.begin(), direction.end(), image.begin(), 0.0);
    for (std::size_t at = 1; at < count; ++at) {
      solution[at] += step * direction[at];
      residual[at] -= step * image[at];
    }
    last_norm = norm;
  }
  return solution;
}

class Diagram {
 public:
  Diagram(const Polygon& parent, const std::vector<double>& areas, std::vector<Site> sites)
      : parent_(whole(parent)), areas_(areas), sites_(std::move(sites)), cells_(sites_.size()) {
    cells_ = cells_of(sites_);
  }

  [[nodiscard]] const Polygon& cell(std::size_t index) const { return cells_[index].corners; }

  [[nodiscard]] double worst_error() const {
    double worst = 0;
    for (std::size_t index = 0; index < areas_.size(); ++index)
      worst = std::max(worst, std::abs(area_of(cell(index)) / areas_[index] - 1));
    return worst;
  }

  // Toward the right areas and, if `rounds`, toward the centroids. Returns how much of the step was possible.
  double step(bool rounds) {
    const std::size_t count = sites_.size();
    std::vector<PlanePoint> moves(count);
    for (std::size_t index = 0; rounds && index < count; ++index)
      moves[index] = centroid_of(cell(index)) - sites_[index].at;
    // Even the smallest cell must come out right.
    const std::vector<double> changes = weight_changes(moves, 1e-3 * areas_.back() / areas_.front());
    constexpr int kMostHalvings = 20;
    for (halvings_ = std::max(halvings_ - 1, 0); halvings_ < kMostHalvings; ++halvings_) {
      const double part = std::ldexp(1, -halvings_);
      std::vector<Site> sites = sites_;
      for (std::size_t index = 0; index < count; ++index) {
        sites[index].at = sites[index].at + part * moves[index];
        // The smallest cells need the finest differences, so their weights stay near 0.
        sites[index].weight += part * (changes[index] - changes.back());
      }
      std::vector<Cell> cells = cells_of(sites);
      if (!keeps_all_alive(cells)) continue;
      sites_ = std::move(sites);
      cells_ = std::move(cells);
      return part;
    }
    return 0;
  }

 private:
  [[nodiscard]] std::vector<Cell> cells_of(const std::vector<Site>& sites) const {
    const SiteTree tree(sites);
    std::vector<Cell> cells(sites.size(), parent_);
    for (std::size_t own = 0; own < sites.size(); ++own) {
      // The last neighbours shrink the cell at once, and the search then skips nearly all.
      for (const std::size_t other : cells_[own].neighbours) tree.clip_by(other, own, cells[own]);
      tree.clip_by_all(own, cells[own]);
    }
    return cells;
  }

  [[nodiscard]] bool keeps_all_alive(const std::vector<Cell>& cells) const {
    constexpr double kMostShrinking = 0.2;
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (!(area_of(cells[index].corners) > kMostShrinking * std::min(areas_[index], area_of(cell(index)))))
        return false;
    }
    return true;
  }

  // To first order, those that give each cell its area once the sites have moved.
  [[nodiscard]] std::vector<double> weight_changes(const std::vector<PlanePoint>& moves,
                                                   double tolerance) const {
    std::vector<Link> links;
    std::vector<double> lacking(sites_.size());
    for (std::size_t own = 0; own < sites_.size(); ++own) {
      const auto& [corners, neighbours] = cells_[own];
      lacking[own] = areas_[own] - area_of(corners);
      for (std::size_t at = 0; at < corners.size(); ++at) {
        const std::size_t other = neighbours[at];
        if (other == kBorder) continue;
        const PlanePoint edge = corners[(at + 1) % corners.size()] - corners[at];
        const PlanePoint middle = corners[at] + 0.5 * edge;
        const PlanePoint apart = sites_[other].at - sites_[own].at;
        const double ratio = std::sqrt(dot(edge, edge) / dot(apart, apart));
        links.push_back({own, other, ratio / 2});
        lacking[own] -=
            ratio * (dot(middle - sites_[own].at, moves[own]) - dot(middle - sites_[other].at, moves[other]));
      }
    }
    return solve_laplace(links, std::move(lacking), tolerance);
  }

  Cell parent_;
  const std::vector<double>& areas_;
  std::vector<Site> sites_;
  std::vector<Cell> cells_;
  int halvings_ = 0;  // of the last step
};

std::vector<Polygon> divide_descending(const Polygon& parent, const std::vector<double>& areas) {
  constexpr int kSeedHalvings = 14;
  constexpr int kExactHalvings = 52;
  constexpr double kLloydMoves = 20;
  constexpr int kMostSteps = 80;
  constexpr double kAim = 1e-10;
  constexpr double kTolerance = 2e-7;  // rounding keeps the tiniest cells from the aim
  std::vector<Polygon> cells;
  bisect(parent, areas, kSeedHalvings, cells);
  std::vector<Site> sites(cells.size());
  for (std::size_t index = 0; index < cells.size(); ++index) sites[index].at = centroid_of(cells[index]);
  Diagram diagram(parent, areas, std::move(sites));
  double moved = 0;
  for (int step = 0; step < kMostSteps && moved < kLloydMoves; ++step) moved += diagram.step(true);
  double error = diagram.worst_error();
  for (int step = 0; step < kMostSteps && error > kAim && diagram.step(false) > 0; ++step) {
    const double before = std::exchange(error, diagram.worst_error());
    if (error < kTolerance && error > before / 2) break;
  }
  cells.clear();
  if (error < kTolerance) {
    for (std::size_t index = 0; index < areas.size(); ++index) cells.push_back(diagram.cell(index));
  } else {
    bisect(parent, areas, kExactHalvings, cells);  // less round, but always true
  }
  return cells;
}

}  // namespace

std::vector<Polygon> divide_by_weight(const Polygon& parent, const std::vector<double>& weights) {
  if (weights.size() < 2) return {weights.size(), parent};
  std::vector<std::size_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return weights[a] > weights[b]; });
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<double> areas(weights.size());
  for (std::size_t at = 0; at < order.size(); ++at) areas[at] = weights[order[at]] / total * area_of(parent);
  std::vector<Polygon> sorted = divide_descending(parent, areas);
  std::vector<Polygon> cells(weights.size());
  for (std::size_t at = 0; at < order.size(); ++at) cells[order[at]] = std::move(sorted[at]);
  return cells;
}

}  // namespace perfloom
