#pragma once

#include "report/document.hpp"

namespace perfloom {

// What web/report.js draws: the figure's charts, with values already in the units shown.
std::string figure_json(const Figure& figure);

}  // namespace perfloom
