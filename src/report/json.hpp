#pragma once

#include "report/document.hpp"

namespace perfloom {

// What web/charts.js draws: the figure's charts, with values already in the units shown.
std::string figure_json(const Figure& figure);
std::string widget_json(const Widget& widget);

// With U+FFFD for bytes that are no UTF-8, as in all of a report's JSON.
std::string valid_utf8(std::string_view text);

}  // namespace perfloom
