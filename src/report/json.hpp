#pragma once

#include "report/document.hpp"

namespace perfloom {

// What web/charts.js draws: the figure's charts, with values already in the units shown.
std::string figure_json(const Figure& figure);
std::string widget_json(const Widget& widget);

}  // namespace perfloom
