#include "io/surrogate_file.hpp"

#include <nlohmann/json.hpp>

#include "io/file_text.hpp"
#include "model/error.hpp"
#include "model/out_of_memory.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

using Json = nlohmann::json;
using namespace surrogate;

constexpr const char* kFormat = "perfloom-model";
constexpr int kVersion = 1;

// Each part lists its fields once, for both directions.
template <class Part, class Wanted>
concept Is = std::same_as<std::remove_const_t<Part>, Wanted>;

void fields(Is<Parameter> auto& parameter, auto field) {
  field("name", parameter.name);
  field("knee", parameter.warp.knee);
  field("lowest", parameter.lowest);
  field("highest", parameter.highest);
}

void fields(Is<Step> auto& step, auto field) {
  field("parameter", step.parameter);
  field("periodic", step.periodic);
  field("at", step.at);
  field("next", step.next);
}

void fields(Is<Structure> auto& structure, auto field) {
  field("steps", structure.steps);
  field("shared", structure.shared);
  field("cliff", structure.cliff);
  field("diagonal", structure.diagonal);
  field("spreads", structure.spreads);
}

void fields(Is<Term> auto& term, auto field) {
  field("coefficient", term.coefficient);
  field("powers", term.powers);
  field("logs", term.logs);
}

void fields(Is<Member> auto& member, auto field) {
  field("method", member.method);
  field("weight_inside", member.weight_inside);
  field("weight_outside", member.weight_outside);
  field("errors", member.errors);
  if (member.method == Method::kKnn || member.method == Method::kHyppo)
    field("neighbours", member.neighbours);
  if (member.method == Method::kPmnf) field("formula", member.formula);
  if (member.method == Method::kGp) {
    field("trend", member.process.trend);
    field("variances", member.process.variances);
  }
}

void fields(Is<Group> auto& group, auto field) {
  field("key", group.key);
  field("knee", group.warp.knee);
  field("samples", group.samples);
  field("repeat_variance", group.repeat_variance);
  field("members", group.members);
  field("errors", group.errors);
  field("interval", group.interval);
  field("growth", group.growth);
}

void fields(Is<Model> auto& model, auto field) {
  field("metric", model.metric);
  field("by", model.by);
  field("parameters", model.parameters);
  field("structure", model.structure);
  field("groups", model.groups);
}

template <class Part>
constexpr bool kIsList = requires(Part list) {
  list.begin();
}
&&!std::same_as<Part, std::string>;

template <class Part>
Json encoded(const Part& part, std::size_t parameters) {
  Json json;
  if constexpr (std::same_as<Part, Point>) {
    json = std::vector(part.begin(), part.begin() + parameters);
  } else if constexpr (std::same_as<Part, Sample>) {
    json = {encoded(part.at, parameters), part.value, part.count, part.doubt};
  } else if constexpr (std::same_as<Part, Errors>) {
    json = {{"inside", part.inside}, {"edge", part.edge}};
  } else if constexpr (std::same_as<Part, Method>) {
    json = name_of(part);
  } else if constexpr (kIsList<Part>) {
    json = Json::array();
    for (const auto& item : part) json.push_back(encoded(item, parameters));
  } else if constexpr (std::is_aggregate_v<Part>) {
    fields(part, [&](const char* name, const auto& field) { json[name] = encoded(field, parameters); });
  } else {
    json = part;
  }
  return json;
}

template <class Part>
void decode(const Json& json, Part& part) {
  if constexpr (std::same_as<Part, Point>) {
    for (std::size_t at = 0; at < std::min(json.size(), part.size()); ++at) json.at(at).get_to(part[at]);
  } else if constexpr (std::same_as<Part, Sample>) {
    decode(json.at(0), part.at);
    json.at(1).get_to(part.value);
    decode(json.at(2), part.count);
    json.at(3).get_to(part.doubt);
  } else if constexpr (std::same_as<Part, Errors>) {
    if (!json.at("inside").is_null()) json.at("inside").get_to(part.inside);
    if (!json.at("edge").is_null()) json.at("edge").get_to(part.edge);
  } else if constexpr (std::same_as<Part, Method>) {
    const auto method = method_named(json.get<std::string>());
    if (!method) throw Error("{:.40} is no method", json.dump());
    part = *method;
  } else if constexpr (kIsList<Part>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, part.emplace_back());
  } else if constexpr (std::is_aggregate_v<Part>) {
    fields(part, [&](const char* name, auto& field) { decode(json.at(name), field); });
  } else {
    const bool converts = !std::is_integral_v<Part> || !json.is_number_float();
    if (!converts || Json(json.get_to(part)) != json) throw Error("{:.40} is out of range", json.dump());
  }
}

}  // namespace

void write_surrogate(const Model& model, std::ostream& out) {
  Json json = encoded(model, model.parameters.size());
  json["format"] = kFormat;
  json["version"] = kVersion;
  out << json.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

Model read_surrogate(const std::filesystem::path& path, const std::function<void(const Model&)>& check) {
  try {
    const std::string text = read_text(path, limits::kModelFile);
    limits::require_shallow_json(text);
    const Json json = Json::parse(text);
    if (!json.contains("format") || json["format"] != kFormat)
      throw Error("`perfloom model -o FILE.json` did not write it");
    if (json.at("version") != kVersion)
      throw Error("its version is {:.40}, and this Perfloom reads {}. Use a newer one.",
                  json["version"].dump(), kVersion);
    Model model;
    decode(json, model);
    check(model);
    return model;
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(path);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    throw Error("{} cannot be read as a model: {:.300}", path.string(), error.what());
  }
}

}  // namespace perfloom
