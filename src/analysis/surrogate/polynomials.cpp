#include "analysis/surrogate/polynomials.hpp"

#include <algorithm>

namespace perfloom::surrogate {
namespace {

constexpr std::size_t kMostSurfaceDegree = 8;
constexpr std::size_t kMostLocalDegree = 3;
constexpr std::size_t kMostMonomials = 130;

// The monomials by rising degree, each an earlier one times a parameter.
class Monomials {
 public:
  Monomials(const Space& space, std::size_t degree) {
    for (std::size_t first = 0; ends_.size() <= degree;) {
      const std::size_t end = ends_.back();
      for (; first < end; ++first) {
        for (std::size_t parameter = steps_[first].second; parameter < space.size(); ++parameter)
          steps_.emplace_back(first, parameter);
      }
      if (steps_.size() > kMostMonomials) break;
      ends_.push_back(steps_.size());
    }
  }

  [[nodiscard]] std::size_t degree() const { return ends_.size() - 1; }
  [[nodiscard]] std::size_t count(std::size_t degree) const { return ends_[degree]; }

  void fill(const Site& site, const Point& origin, std::span<double> row) const {
    row[0] = 1;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const auto [earlier, parameter] = steps_[at];
      row[at] = row[earlier] * (site.u[parameter] - origin[parameter]);
    }
  }

 private:
  std::vector<std::pair<std::size_t, std::size_t>> steps_{{0, 0}};
  Indices ends_{1};
};

class Polynomial {
 public:
  Polynomial(const Monomials& monomials, const Training& training, const Indices& used)
      : monomials_(monomials), origin_(training.sites[used[0]].u), fit_(picked(training.values, used)) {
    std::size_t highest = 0;
    while (highest < monomials.degree() && monomials.count(highest + 1) < used.size()) ++highest;
    Matrix rows(monomials.count(highest), used.size());
    for (std::size_t at = 0; at < used.size(); ++at)
      monomials.fill(training.sites[used[at]], origin_, rows[at]);
    // Odd or even degrees may add nothing, so one that fails does not end the search.
    for (std::size_t degree = 0, term = 0; degree <= std::min(highest, degree_ + 2); ++degree) {
      for (; term < monomials.count(degree); ++term) {
        Vector column(used.size());
        for (std::size_t at = 0; at < used.size(); ++at) column[at] = rows(term, at);
        fit_.add(std::move(column));
      }
      const double error = fit_.left_out_error();
      if (degree > 0 && error >= 0.99 * error_ - 1e-20) continue;
      error_ = std::min(error, 1e6);
      degree_ = degree;
    }
  }

  [[nodiscard]] std::size_t degree() const { return degree_; }

  [[nodiscard]] Estimate at(const Site& site) const {
    Vector row(monomials_.count(degree_));
    monomials_.fill(site, origin_, row);
    const Estimate estimate = fit_.at(row);
    return {estimate.mean, error_ * (1 + estimate.variance)};
  }

 private:
  const Monomials& monomials_;
  Point origin_;
  regression::LeastSquares fit_;
  std::size_t degree_ = 0;
  double error_ = HUGE_VAL;
};

// The nearest first.
Indices nearest(const Training& training, const Site& site, std::size_t count) {
  std::vector<std::pair<double, std::size_t>> all(training.size());
  for (std::size_t at = 0; at < all.size(); ++at)
    all[at] = {training.space->distance(site.u, training.sites[at].u), at};
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(count, all.size()));
  std::nth_element(all.begin(), end - 1, all.end());
  std::sort(all.begin(), end);
  Indices found;
  found.reserve(count);
  for (auto at = all.begin(); at != end; ++at) found.push_back(at->second);
  return found;
}

Monomials local_monomials(const Training& training, Method method) {
  return {*training.space, method == Method::kKnn ? 0 : kMostLocalDegree};
}

}  // namespace

std::vector<Estimate> predict_surface(const Training& training, const std::vector<Site>& sites) {
  const Monomials monomials(*training.space, kMostSurfaceDegree);
  const Polynomial surface(monomials, training, shuffled(training.size()));
  std::vector<Estimate> estimates;
  estimates.reserve(sites.size());
  for (const Site& site : sites) estimates.push_back(surface.at(site));
  return estimates;
}

std::size_t surface_degree(const Training& training) {
  return Polynomial({*training.space, kMostSurfaceDegree}, training, shuffled(training.size())).degree();
}

std::vector<Estimate> predict_locally(const Training& training, Method method, std::size_t neighbours,
                                      const std::vector<Site>& sites) {
  const Monomials monomials = local_monomials(training, method);
  std::vector<Estimate> estimates;
  estimates.reserve(sites.size());
  for (const Site& site : sites)
    estimates.push_back(Polynomial(monomials, training, nearest(training, site, neighbours)).at(site));
  return estimates;
}

std::size_t choose_neighbours(const Training& training, Method method) {
  constexpr std::size_t kTrials = 32;
  const Monomials monomials = local_monomials(training, method);
  const std::size_t plane = training.space->size() + 1;
  const Indices counts =
      method == Method::kKnn ? Indices{2, 3, 5, 8} : Indices{3 * plane, 5 * plane, 8 * plane};
  Vector errors(counts.size());
  for (const std::size_t trial : some_of(training.size(), kTrials)) {
    Indices others = nearest(training, training.sites[trial], counts.back() + 1);
    others.erase(others.begin());
    for (std::size_t at = counts.size(); at-- > 0;) {
      others.resize(std::min(others.size(), counts[at]));
      const Estimate estimate = Polynomial(monomials, training, others).at(training.sites[trial]);
      errors[at] += std::abs(estimate.mean - training.values[trial]);
    }
  }
  const auto best = std::min_element(errors.begin(), errors.end()) - errors.begin();
  return std::min(training.size(), counts[static_cast<std::size_t>(best)]);
}

}  // namespace perfloom::surrogate
