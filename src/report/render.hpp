#pragma once

#include <ostream>

#include "report/document.hpp"

namespace perfloom {

// The opening, and the top of each table that belongs in a summary.
void render_text(const Document& document, std::ostream& out);

// One page that needs no network.
void render_html(const Document& document, std::ostream& out);

// The headline figures and all tables, in base units; no charts.
void render_json(const Document& document, std::ostream& out);

// Replaces control characters, with which a name from a file could steer the terminal.
std::string terminal_safe(std::string text);

}  // namespace perfloom
