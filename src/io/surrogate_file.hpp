// The model file, which docs/model.md describes.
#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

#include "model/surrogate.hpp"

namespace perfloom {

void write_surrogate(const surrogate::Model& model, std::ostream& out);

// `check` throws an Error if the parts do not fit together, as only the methods can know.
surrogate::Model read_surrogate(const std::filesystem::path& path,
                                const std::function<void(const surrogate::Model&)>& check);

}  // namespace perfloom
