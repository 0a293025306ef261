// A fitted surrogate model as plain data: what `model` writes and `predict` reads.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfloom::surrogate {

constexpr std::size_t kMostParameters = 4;
using Point = std::array<double, kMostParameters>;  // 0 beyond the model's parameters

// Fitting works on logarithms, where costs are nearly planes and errors are relative. Numbers that reach 0
// take asinh(x / knee) instead, which is a straight line below the knee and a logarithm above it.
struct Warp {
  double knee = 0;  // 0 for the logarithm

  [[nodiscard]] double forward(double x) const { return knee == 0 ? std::log(x) : std::asinh(x / knee); }
  [[nodiscard]] double back(double z) const { return knee == 0 ? std::exp(z) : knee * std::sinh(z); }
  // What an error at x is relative to.
  [[nodiscard]] double size(double x) const { return knee == 0 ? std::abs(x) : std::hypot(x, knee); }
};

struct Parameter {
  std::string name;
  Warp warp;
  double lowest = 0;  // over all groups
  double highest = 0;
};

// All measurements of a group at one point.
struct Sample {
  Point at{};
  double value = 0;
  std::uint32_t count = 1;
  double doubt = 1;  // multiplies the noise's variance in the Gaussian process; large for an outlier
};

// A jump of the metric along one parameter.
struct Step {
  std::size_t parameter = 0;
  bool periodic = false;
  double at = 0;    // the period, or the last value before a single jump
  double next = 0;  // the first value known to lie after a single jump
};

// What the groups' Gaussian processes share. trend.hpp has the equation.
struct Structure {
  std::vector<Step> steps;
  Point shared{};               // 1 where the trend's second term scales as its first does, else 0
  Point cliff{};                // the direction along which the second term sets in
  Point diagonal{};             // the ratio or product of two parameters along which residuals vary
  std::vector<double> spreads;  // of the trend's coefficients among the groups
};

struct Process {
  std::vector<double> trend;      // its coefficients
  std::vector<double> variances;  // of the kernel's terms, then of the noise
};

// The product of x^power · log2(x)^logs over the parameters.
struct Term {
  double coefficient = 0;
  Point powers{};
  Point logs{};
};

enum class Method : std::uint8_t { kGp, kPmnf, kPoly, kHyppo, kKnn };
constexpr std::array<std::string_view, 5> kMethodNames{"gp", "pmnf", "poly", "hyppo", "knn"};

inline std::string_view name_of(Method method) { return kMethodNames.at(static_cast<std::size_t>(method)); }

inline std::optional<Method> method_named(std::string_view name) {
  for (std::size_t index = 0; index < kMethodNames.size(); ++index) {
    if (kMethodNames[index] == name) return static_cast<Method>(index);
  }
  return std::nullopt;
}

// Mean relative errors on points that the fit did not see. NaN where none could be spared.
struct Errors {
  double inside = NAN;
  double edge = NAN;  // at each parameter's largest values, from the smaller ones
};

// One method's fit of a group.
struct Member {
  Method method = Method::kGp;
  double weight_inside = 0;  // its part in predictions within the sampled range
  double weight_outside = 0;
  Errors errors;
  std::size_t neighbours = 0;  // knn, hyppo
  std::vector<Term> formula;   // pmnf
  Process process;             // gp
};

struct Group {
  std::vector<std::string> key;  // a value for each of Model::by
  Warp warp;
  std::vector<Sample> samples;
  double repeat_variance = 0;  // of warped measurements at one point
  std::vector<Member> members;
  Errors errors;
  double interval = 0;  // half of the 90% interval, in the members' standard deviations
  Point growth{};       // what it gains for each warped unit beyond a parameter's sampled range
};

struct Model {
  std::string metric;
  std::vector<std::string> by;
  std::vector<Parameter> parameters;
  Structure structure;
  std::vector<Group> groups;
};

}  // namespace perfloom::surrogate
