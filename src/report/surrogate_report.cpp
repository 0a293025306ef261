#include "report/surrogate_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "analysis/surrogate/formula.hpp"
#include "analysis/surrogate/polynomials.hpp"
#include "analysis/surrogate/predictor.hpp"
#include "analysis/surrogate/steps.hpp"
#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"
#include "report/surrogate_pictures.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using namespace surrogate;

constexpr std::size_t kMostDrawn = 200;  // groups

std::string percent(double share) { return format_number(share, Unit::kShare); }
std::string name_of(const Model& model, const Group& group) {
  return model.by.empty() ? model.metric : label_of(group.key);
}

// Each name with as few of its path's parts as tell it from the others.
std::vector<std::string> short_names(const Model& model) {
  std::vector<std::string> names;
  names.reserve(model.groups.size());
  for (const Group& group : model.groups) names.push_back(name_of(model, group));
  if (model.by != std::vector<std::string>{"path"}) return names;
  std::map<std::string, std::size_t> ends;
  for (const std::string& name : names) {
    for (std::size_t at = name.find('/'); at != std::string::npos; at = name.find('/', at + 1))
      ++ends[name.substr(at)];
  }
  for (std::string& name : names) {
    std::size_t at = name.rfind('/');
    while (at != std::string::npos && at > 0 && ends[name.substr(at)] > 1) at = name.rfind('/', at - 1);
    if (at != std::string::npos && at > 0) name = "…" + name.substr(at);
  }
  return names;
}

std::string step_text(const Model& model, const Step& step) {
  const std::string& name = model.parameters[step.parameter].name;
  if (step.periodic) return fmt::format("steps every {} {}", step.at, name);
  return fmt::format("a step between {} {} and {}", name, step.at, step.next);
}

// A group in words.
struct Description {
  std::string method;
  std::string formula;  // the best one, used or not
  bool is_formula = false;
  std::vector<std::size_t> steps;  // those of the model that show in this group
  std::string regimes;
};

Description describe(const Model& model, const Group& group) {
  constexpr double kLeastJump = 0.05;
  const Space space(model.parameters);
  const Training training(space, group);
  Description description;
  std::vector<std::string> parts;
  for (const Member& member : group.members) {
    if (member.method == Method::kPmnf) {
      description.formula = formula_text(member.formula, model.parameters);
      description.is_formula = member.weight_inside == 1;
    }
    if (member.weight_inside == 0) continue;
    std::string& part = parts.emplace_back(surrogate::name_of(member.method));
    if (member.weight_inside < 1) {
      part += fmt::format(" {:.0f}%", 100 * member.weight_inside);
    } else if (member.method == Method::kPoly) {
      part += fmt::format(", degree {}", surface_degree(training));
    } else if (member.neighbours > 0) {
      part += fmt::format(", {} neighbours", member.neighbours);
    }
  }
  description.method = fmt::to_string(fmt::join(parts, " + "));
  const Member* process = member_of(group, Method::kGp);
  if (process == nullptr || process->weight_inside == 0) return description;
  const Vector jumps = jumps_of(space, model.structure, training, process->process);
  for (std::size_t step = 0; step < jumps.size(); ++step) {
    if (std::abs(jumps[step]) < kLeastJump) continue;
    description.regimes +=
        (description.steps.empty() ? "" : "; ") + step_text(model, model.structure.steps[step]);
    description.steps.push_back(step);
  }
  return description;
}

// Over the groups; NaN if none has it.
double typical(const Model& model, const auto& error_of) {
  Vector errors;
  for (const Group& group : model.groups) errors.push_back(error_of(group));
  std::erase_if(errors, [](double error) { return std::isnan(error); });
  return errors.empty() ? NAN : median(errors);
}

Errors typical_errors(const Model& model, const auto& errors_of) {
  return {typical(model, [&](const Group& group) { return errors_of(group).inside; }),
          typical(model, [&](const Group& group) { return errors_of(group).edge; })};
}

std::vector<std::string> answer_of(const Model& model, const std::vector<Description>& descriptions,
                                   const Errors& errors) {
  const bool is_one = model.groups.size() == 1;
  std::vector<std::string> answer{
      fmt::format("The model predicts {} with an error of {} on points that were held out{}.", model.metric,
                  percent(errors.inside), is_one ? "" : ", in the median group")};
  if (!std::isnan(errors.edge))
    answer.push_back(
        fmt::format("Reaching each parameter's largest values from the smaller ones, it errs by {}.",
                    percent(errors.edge)));
  if (is_one && descriptions[0].is_formula) answer.push_back(model.metric + " = " + descriptions[0].formula);
  for (std::size_t step = 0; step < model.structure.steps.size(); ++step) {
    const auto count = std::count_if(descriptions.begin(), descriptions.end(), [&](const Description& own) {
      return std::count(own.steps.begin(), own.steps.end(), step) > 0;
    });
    if (count == 0) continue;
    answer.push_back(
        fmt::format("It finds {}{}.", step_text(model, model.structure.steps[step]),
                    is_one ? "" : fmt::format(" in {} of {} groups", count, model.groups.size())));
  }
  return answer;
}

Section groups_section(const Model& model, const std::vector<Description>& descriptions) {
  const auto any = [&](const auto& test) {
    return std::any_of(descriptions.begin(), descriptions.end(), test);
  };
  const bool has_repeats = std::any_of(model.groups.begin(), model.groups.end(),
                                       [](const Group& group) { return group.repeat_variance > 0; });
  DataTable table{
      "groups",
      {{"group", model.by.empty() ? "Metric" : label_of(model.by), Unit::kCode},
       {"points", "Points", Unit::kCount},
       {"method", "Method", Unit::kText},
       {"error", "Error", Unit::kShare},
       {"edge_error", "At the edge", Unit::kShare},
       {"noise", "Noise", Unit::kShare, has_repeats},
       {"regimes", "Regimes", Unit::kText, any([](const Description& own) { return !own.steps.empty(); })},
       {"formula", "Formula", Unit::kText, any([](const Description& own) { return own.is_formula; })}}};
  const bool has_paths = model.by == std::vector<std::string>{"path"};
  if (has_paths) table.columns.push_back({"path", "Whole path", Unit::kCode, false});
  const std::vector<std::string> names = short_names(model);
  for (std::size_t at = 0; at < model.groups.size(); ++at) {
    const Group& group = model.groups[at];
    const Description& own = descriptions[at];
    table.rows.push_back({names[at], std::ssize(group.samples), own.method, known(group.errors.inside),
                          known(group.errors.edge),
                          group.repeat_variance > 0 ? Value(std::sqrt(group.repeat_variance)) : Value(),
                          own.regimes, own.is_formula ? Value(own.formula) : Value()});
    if (has_paths) table.rows.back().emplace_back(name_of(model, group));
  }
  table.total_rows = table.summary_rows = table.rows.size();
  return {.key = "groups",
          .title = "Groups",
          .lead =
              "Errors are mean relative errors on held-out points: random ones, and each parameter's "
              "largest. Noise "
              "is the scatter of repeated measurements.",
          .tables = {table}};
}

Section methods_section(const Model& model, const Errors& errors) {
  DataTable table{"methods",
                  {{"method", "Method", Unit::kText},
                   {"error", "Error", Unit::kShare},
                   {"edge_error", "At the edge", Unit::kShare},
                   {"groups", "Used in groups", Unit::kCount}}};
  const std::vector<Member>& members = model.groups[0].members;
  if (members.size() > 1)
    table.rows.push_back({"auto", known(errors.inside), known(errors.edge), std::ssize(model.groups)});
  for (std::size_t at = 0; at < members.size(); ++at) {
    const Errors own = typical_errors(model, [&](const Group& group) { return group.members[at].errors; });
    const auto users = std::count_if(model.groups.begin(), model.groups.end(),
                                     [&](const Group& group) { return group.members[at].weight_inside > 0; });
    table.rows.push_back(
        {std::string(surrogate::name_of(members[at].method)), known(own.inside), known(own.edge), users});
  }
  table.total_rows = table.rows.size();
  table.summary_rows = members.size() > 1 ? table.rows.size() : 0;
  return {.key = "methods",
          .title = "Methods",
          .lead = "The median group's errors, on the same held-out points.",
          .tables = {table}};
}

Section suggestions_section(const Model& model, const std::vector<Suggestion>& suggestions) {
  DataTable table{"runs", {}};
  for (const Parameter& parameter : model.parameters)
    table.columns.push_back({parameter.name, parameter.name, Unit::kText});
  table.columns.push_back({"core_hours", "Core-hours", Unit::kDecimal});
  table.columns.push_back({"gain", "Variance removed", Unit::kShare});
  table.fill(suggestions.size(), [&](std::size_t at) {
    std::vector<Value> row;
    row.reserve(model.parameters.size() + 2);
    for (std::size_t index = 0; index < model.parameters.size(); ++index)
      row.emplace_back(fmt::to_string(suggestions[at].at[index]));
    row.insert(row.end(), {suggestions[at].cost, suggestions[at].gain});
    return row;
  });
  table.summary_rows = table.rows.size();
  return {.key = "suggestions",
          .title = "Next runs",
          .lead = "In order of what they teach for their cost.",
          .tables = {table}};
}

Data errors_data(std::string_view method, const Errors& errors) {
  return Data::Object{{"method", method}, {"inside", known(errors.inside)}, {"edge", known(errors.edge)}};
}

Section pictures_section(const Fit& fit, const std::vector<Description>& descriptions) {
  const Model& model = fit.model;
  const auto weight = [&](std::size_t at) {
    double sum = 0;
    for (const Sample& sample : model.groups[at].samples) sum += std::abs(sample.value);
    return sum / length_of(model.groups[at].samples);
  };
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(model.groups.size());
  for (std::size_t at = 0; at < model.groups.size(); ++at) order.emplace_back(-weight(at), at);
  std::sort(order.begin(), order.end());
  Data::List groups(std::min(order.size(), kMostDrawn));
  parallel_for(groups.size(), [&](std::size_t rank) {
    const std::size_t at = order[rank].second;
    const Group& group = model.groups[at];
    Data::List methods;
    if (group.members.size() > 1) methods.push_back(errors_data("auto", group.errors));
    for (const Member& member : group.members)
      methods.push_back(errors_data(surrogate::name_of(member.method), member.errors));
    Data::Object data = surrogate_pictures(fit, at);
    data.insert(data.end(), {{"name", name_of(model, group)},
                             {"method", descriptions[at].method},
                             {"formula", descriptions[at].formula},
                             {"isFormula", descriptions[at].is_formula},
                             {"regimes", descriptions[at].regimes},
                             {"methods", methods}});
    groups[rank] = std::move(data);
  });
  Data::List parameters;
  for (const Parameter& parameter : model.parameters)
    parameters.emplace_back(
        Data::Object{{"name", parameter.name}, {"logarithmic", parameter.warp.knee == 0}});
  std::string lead = "Dots are measurements, and bands are 90% intervals for a new one.";
  if (order.size() > 1) lead += " The largest groups come first.";
  if (order.size() > kMostDrawn)
    lead += fmt::format(" Only {} are drawn; --where chooses others.", kMostDrawn);
  return {
      .key = "fit",
      .title = "The fit",
      .lead = lead,
      .widgets = {{"surrogate",
                   Data::Object{{"metric", model.metric}, {"parameters", parameters}, {"groups", groups}}}}};
}

}  // namespace

Document surrogate_report(const Fit& fit, const std::vector<Suggestion>& suggestions, bool with_pictures) {
  const Model& model = fit.model;
  std::vector<Description> descriptions(model.groups.size());
  parallel_for(descriptions.size(),
               [&](std::size_t at) { descriptions[at] = describe(model, model.groups[at]); });
  const Errors errors = typical_errors(model, [](const Group& group) { return group.errors; });
  std::vector<std::string> ranges;
  ranges.reserve(model.parameters.size());
  for (const Parameter& parameter : model.parameters)
    ranges.push_back(fmt::format("{} from {} to {}", parameter.name, parameter.lowest, parameter.highest));

  Document document;
  document.title = "Model of " + model.metric;
  document.subtitle =
      fmt::format("{} · {}", counted(std::ssize(model.groups), "group"), fmt::join(ranges, " · "));
  document.answer = answer_of(model, descriptions, errors);
  document.warnings = fit.warnings;
  document.headline = {
      {"metric", model.metric}, {"error", known(errors.inside)}, {"edge_error", known(errors.edge)}};
  if (with_pictures) document.sections.push_back(pictures_section(fit, descriptions));
  document.sections.push_back(groups_section(model, descriptions));
  document.sections.push_back(methods_section(model, errors));
  if (!suggestions.empty()) document.sections.push_back(suggestions_section(model, suggestions));
  return document;
}

}  // namespace perfloom
