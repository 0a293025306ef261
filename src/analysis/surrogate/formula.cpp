#include "analysis/surrogate/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace perfloom::surrogate {
namespace {

using lanes::dot;
using regression::LeastSquares;

constexpr std::size_t kMostSearched = 128;  // samples
constexpr std::size_t kMostTerms = 4;       // besides the constant
constexpr double kExact = 1e-13;            // a mean square error that is only rounding
constexpr double kMostIndependent = 48;     // real samples share their misfit, so more prove no more
constexpr int kTwelfths = 12;               // every power is a multiple of 1/12

// Costs are in units of -2 log probability.
constexpr double kTermCost = 3;
constexpr double kNegativeCost = 8;

struct Factor {
  double power;
  double logs;
  double cost;
};

// The first is 1.
const std::vector<Factor>& factors() {
  static const std::vector<Factor> all = [] {
    std::vector<Factor> list{{0, 0, 0}};
    for (int twelfths = -2 * kTwelfths; twelfths <= 4 * kTwelfths; ++twelfths) {
      const int denominator = twelfths % 12 == 0 ? 1 : twelfths % 6 == 0 ? 2 : twelfths % 4 == 0 ? 3 : 4;
      const double power = twelfths / double{kTwelfths};
      if (twelfths * denominator % kTwelfths != 0 || ((power < -1 || power > 3) && denominator > 1)) continue;
      const double oddness = std::array{0.0, 0.0, 1.5, 5.0, 7.0}[static_cast<std::size_t>(denominator)];
      for (int logs = twelfths == 0 ? 1 : 0; logs <= 2; ++logs) {
        const double log_cost =
            (logs == 2 ? 6 : 0) + (logs > 0 && twelfths != 0 ? denominator > 1 ? 4 : 1 : 0);
        list.push_back({power, static_cast<double>(logs), 3 + oddness + log_cost});
      }
    }
    return list;
  }();
  return all;
}

double factor_at(double x, double power, double logs) {
  double value = power == 0 ? 1 : power == 1 ? x : std::pow(x, power);
  for (int count = 0; count < logs; ++count) value *= std::log2(x);
  return value;
}

double shape_at(const Term& term, const Point& x) {
  double value = 1;
  for (std::size_t index = 0; index < kMostParameters; ++index)
    value *= factor_at(x[index], term.powers[index], term.logs[index]);
  return value;
}

double value_at(const Formula& formula, const Point& x) {
  double sum = 0;
  for (const Term& term : formula) sum += term.coefficient * shape_at(term, x);
  return sum;
}

// The weights that make errors relative and, given an earlier fit, keep outliers from counting.
Vector weights_for(const Training& training, const Formula& earlier) {
  constexpr double kOutlier = 3.5;  // standard deviations
  Vector weights(training.size());
  Vector errors(training.size());
  for (std::size_t at = 0; at < training.size(); ++at) {
    const double value = training.warp.back(training.values[at]);
    weights[at] = std::sqrt(training.counts[at]) / training.warp.size(value);
    if (!earlier.empty()) errors[at] = (value_at(earlier, training.sites[at].x) - value) * weights[at];
  }
  if (training.size() < 3 * earlier.size() + 3) return weights;
  const double limit = std::max(kOutlier * robust_spread(errors), 1e-6);
  for (std::size_t at = 0; at < training.size(); ++at)
    weights[at] /= std::max(1.0, squared(errors[at] / limit));
  return weights;
}

Vector weighted_values(const Training& training, Vector weights) {
  for (std::size_t at = 0; at < weights.size(); ++at) weights[at] *= training.warp.back(training.values[at]);
  return weights;
}

LeastSquares fit_of(const Training& training, const Formula& formula, const Vector& weights) {
  LeastSquares fit(weighted_values(training, weights));
  for (const Term& term : formula) {
    Vector column = weights;
    for (std::size_t at = 0; at < column.size(); ++at) column[at] *= shape_at(term, training.sites[at].x);
    fit.add(std::move(column));
  }
  return fit;
}

Formula with_coefficients(const Training& training, Formula formula, const Vector& weights) {
  const Vector coefficients = fit_of(training, formula, weights).coefficients();
  for (std::size_t term = 0; term < formula.size(); ++term) formula[term].coefficient = coefficients[term];
  return formula;
}

// Changes one factor of one term at a time. All factors are tried at once, by two matrix products.
class TermSearch {
 public:
  using Choice = std::array<std::size_t, kMostParameters>;  // a term's factors
  struct Candidate {
    std::vector<Choice> terms;
    double cost = HUGE_VAL;
  };

  explicit TermSearch(const Training& training) : training_(training), count_(length_of(training)) {
    for (const Factor& factor : factors_) odds_.push_back(std::exp(factor.cost / weight_));
    for (std::size_t parameter = 0; parameter < training.space->size(); ++parameter) {
      levels_.push_back(levels_of(training.sites, parameter).size());
      if (levels_.back() > 1) varying_.push_back(parameter);
      Matrix& table = tables_.emplace_back(factors_.size(), training.size());
      Matrix& squares = squares_.emplace_back(table);
      for (std::size_t at = 0; at < training.size(); ++at) {
        fill(table[at], training.sites[at].x[parameter]);
        lanes::multiply(squares[at], table[at], table[at]);
      }
    }
  }

  Formula run(const Vector& weights, const Formula& start) {
    weights_ = weights;
    values_ = weighted_values(training_, weights);
    return formula_of(pruned(start.empty() ? grown() : polished(choices_of(start))));
  }

 private:
  void fill(std::span<double> values, double x) const {
    const double log = std::log2(x);
    double power = 1;
    for (std::size_t at = 0; at < factors_.size(); ++at) {
      const Factor& factor = factors_[at];
      if (at > 0 && factor.power != factors_[at - 1].power) power = std::pow(x, factor.power);
      values[at] = factor.logs == 0 ? power : factor.logs == 1 ? power * log : power * log * log;
    }
  }

  static std::vector<Choice> choices_of(const Formula& formula) {
    std::vector<Choice> choices(formula.size());
    for (std::size_t term = 0; term < formula.size(); ++term) {
      for (std::size_t parameter = 0; parameter < kMostParameters; ++parameter) {
        const auto found = std::find_if(factors().begin(), factors().end(), [&](const Factor& factor) {
          return factor.power == formula[term].powers[parameter] &&
                 factor.logs == formula[term].logs[parameter];
        });
        choices[term][parameter] = static_cast<std::size_t>(found - factors().begin());
      }
    }
    return choices;
  }

  static Formula formula_of(const Candidate& candidate) {
    Formula formula;
    for (const Choice& choice : candidate.terms) {
      Term& term = formula.emplace_back();
      for (std::size_t parameter = 0; parameter < kMostParameters; ++parameter) {
        term.powers[parameter] = factors()[choice[parameter]].power;
        term.logs[parameter] = factors()[choice[parameter]].logs;
      }
    }
    return formula;
  }

  [[nodiscard]] Vector column_of(const Choice& choice) const {
    Vector column = weights_;
    for (std::size_t parameter = 0; parameter < tables_.size(); ++parameter) {
      if (choice[parameter] == 0) continue;
      for (std::size_t at = 0; at < column.size(); ++at)
        column[at] *= tables_[parameter](choice[parameter], at);
    }
    return column;
  }

  [[nodiscard]] Candidate judged(std::vector<Choice> terms) const {
    LeastSquares fit(values_);
    double cost = 0;
    for (const Choice& choice : terms) {
      fit.add(column_of(choice));
      cost += choice == Choice{} ? 0 : kTermCost;
      for (const std::size_t factor : choice) cost += factors()[factor].cost;
    }
    for (const double coefficient : fit.coefficients())
      cost += coefficient == 0                              ? kNegativeCost
              : coefficient < 0 && training_.warp.knee == 0 ? kNegativeCost
                                                            : 0;
    // Enough different factors pass through any values at a parameter's few levels.
    for (const std::size_t parameter : varying_) {
      std::set<std::size_t> used{0};
      for (const Choice& choice : terms) used.insert(choice[parameter]);
      if (used.size() > 2 && used.size() >= levels_[parameter]) return {};
    }
    // Each coefficient uses up one of the errors.
    const double freedom = count_ - length_of(terms);
    cost += weight_ * std::log(dot(fit.residuals(), fit.residuals()) / freedom + kExact) + length_of(terms);
    return {std::move(terms), std::isnan(cost) ? HUGE_VAL : cost};
  }

  // The best factor for one parameter of a term, given a fit of the other terms.
  [[nodiscard]] std::size_t best_factor(const LeastSquares& others, Choice choice,
                                        std::size_t parameter) const {
    choice[parameter] = 0;
    const Vector rest = column_of(choice);
    const std::size_t known = others.basis().size();
    Matrix probes(known + 1, rest.size());
    Matrix rest_squared(1, rest.size());
    for (std::size_t probe = 0; probe <= known; ++probe) {
      const Vector& other = probe < known ? others.basis()[probe] : others.residuals();
      for (std::size_t at = 0; at < rest.size(); ++at) probes(probe, at) = rest[at] * other[at];
    }
    for (std::size_t at = 0; at < rest.size(); ++at) rest_squared(0, at) = squared(rest[at]);
    const Matrix products = outer(tables_[parameter], probes);
    const Matrix lengths = outer(squares_[parameter], rest_squared);
    const double squares = dot(others.residuals(), others.residuals());
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t factor = 0; factor < factors_.size(); ++factor) {
      double length = lengths(factor, 0);
      for (std::size_t probe = 0; probe < known; ++probe) length -= squared(products(factor, probe));
      if (!(length > 1e-11 * lengths(factor, 0))) continue;
      const double gain = products(factor, known);
      const double odds = odds_[factor] * (gain < 0 && training_.warp.knee == 0 ? negative_odds_ : 1);
      best =
          std::min(best, {(std::max(0.0, squares - gain * gain / length) + kExact * count_) * odds, factor});
    }
    return best.second;
  }

  // Tunes the last term first, beginning with its `first` varying parameter.
  [[nodiscard]] Candidate polished(std::vector<Choice> terms, std::size_t first = 0) const {
    constexpr int kMostSweeps = 6;
    Candidate best{terms, judged(terms).cost};
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      const std::vector<Choice> before = terms;
      for (std::size_t term = terms.size(); term-- > 0;) {
        if (term == 0 && terms[0] == Choice{}) continue;
        LeastSquares others(values_);
        for (std::size_t other = 0; other < terms.size(); ++other) {
          if (other != term) others.add(column_of(terms[other]));
        }
        for (std::size_t turn = 0; turn < varying_.size(); ++turn) {
          const std::size_t parameter = varying_[(first + turn) % varying_.size()];
          terms[term][parameter] = best_factor(others, terms[term], parameter);
        }
      }
      if (terms == before) break;
      keep_better(best, judged(terms));
    }
    return best;
  }

  static bool keep_better(Candidate& best, Candidate other) {
    if (other.cost >= best.cost - 1e-9) return false;
    best = std::move(other);
    return true;
  }

  // Where a falling and a rising term meet, the best single one is neither, so each common factor is a start.
  [[nodiscard]] Candidate best_pair() const {
    constexpr double kCommon = 4.5;
    Candidate best;
    for (std::size_t factor = 1; factor < factors_.size(); ++factor) {
      if (factors_[factor].cost > kCommon) continue;
      std::vector<Choice> terms(3);
      terms[1][varying_[0]] = factor;
      keep_better(best, polished(std::move(terms)));
    }
    return best;
  }

  [[nodiscard]] Candidate grown() const {
    Candidate best = judged({Choice{}});
    Candidate last = best;
    for (std::size_t size = 1; size <= kMostTerms && 2 * size < training_.size(); ++size) {
      Candidate next;
      // A new term starts from nothing, or as a part that splits off an old one.
      for (const Choice& seed : last.terms) {
        for (std::size_t first = 0; first < varying_.size(); ++first) {
          std::vector<Choice> terms = last.terms;
          terms.push_back(seed);
          keep_better(next, polished(std::move(terms), first));
        }
      }
      if (size == 2 && varying_.size() == 1) keep_better(next, best_pair());
      if (!keep_better(best, next)) break;
      last = next;
    }
    return best;
  }

  // Terms that were needed on the way may no longer be, the constant among them.
  [[nodiscard]] Candidate pruned(Candidate best) const {
    for (std::size_t term = 0; term < best.terms.size() && best.terms.size() > 1;) {
      std::vector<Choice> fewer = best.terms;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(term));
      term = keep_better(best, polished(std::move(fewer))) ? 0 : term + 1;
    }
    return best;
  }

  const Training& training_;
  const std::vector<Factor>& factors_ = factors();
  double count_;
  double weight_ =
      std::clamp(count_ - 2, 1.0, kMostIndependent);  // the cost of errors whose squares are e times as large
  Vector odds_;                                       // each factor's cost, as a multiplier of the squares
  double negative_odds_ = std::exp(kNegativeCost / weight_);
  Indices levels_;  // of each parameter
  Indices varying_;
  std::vector<Matrix> tables_;  // for each parameter, each factor at each sample
  std::vector<Matrix> squares_;
  Vector weights_;
  Vector values_;
};

std::string power_text(const std::string& base, double power) {
  if (power == 1) return base;
  for (int denominator = 2; denominator <= 4 && power != std::round(power); ++denominator) {
    const double numerator = power * denominator;
    if (std::abs(numerator - std::round(numerator)) < 1e-9)
      return fmt::format("{}^({}/{})", base, std::round(numerator), denominator);
  }
  return fmt::format("{}^{}", base, power);
}

}  // namespace

Formula search_formula(const Training& training, const Formula& start) {
  const Training searched = training.thinned(kMostSearched);
  TermSearch search(searched);
  const Vector weights = weights_for(searched, start);
  Formula formula = with_coefficients(searched, search.run(weights, start), weights);
  if (const Vector robust = weights_for(searched, formula); start.empty() && robust != weights)
    formula =
        with_coefficients(searched, search.run(robust, searched.size() <= 40 ? Formula() : formula), robust);
  return with_coefficients(training, formula, weights_for(training, formula));
}

std::vector<Estimate> predict_formula(const Training& training, const Formula& formula,
                                      const std::vector<Site>& sites) {
  const LeastSquares fit = fit_of(training, formula, weights_for(training, formula));
  const double noise =
      dot(fit.residuals(), fit.residuals()) / std::max(1.0, length_of(training) - length_of(formula));
  double own_share = 0;
  for (const double count : training.counts) own_share += 1 / count / length_of(training);
  std::vector<Estimate> estimates;
  estimates.reserve(sites.size());
  Vector row(formula.size());
  for (const Site& site : sites) {
    const double value = value_at(formula, site.x);
    for (std::size_t term = 0; term < formula.size(); ++term)
      row[term] = shape_at(formula[term], site.x) / training.warp.size(value);
    estimates.push_back({training.warp.forward(value), noise * (own_share + fit.at(row).variance)});
  }
  return estimates;
}

std::string formula_text(const Formula& formula, const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Term& term : formula) {
    text += text.empty()
                ? fmt::format("{:.4g}", term.coefficient)
                : fmt::format(" {} {:.4g}", term.coefficient < 0 ? '-' : '+', std::abs(term.coefficient));
    std::string divisors;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const std::string& name = parameters[index].name;
      if (term.powers[index] > 0) text += " * " + power_text(name, term.powers[index]);
      if (term.powers[index] < 0) divisors += " / " + power_text(name, -term.powers[index]);
      if (term.logs[index] > 0) text += " * " + power_text("log2(" + name + ")", term.logs[index]);
    }
    text += divisors;
  }
  return text;
}

}  // namespace perfloom::surrogate
