// Files embedded at build time.
#pragma once

extern "C" {
extern const char perfloom_plotly_js[];   // NOLINT(*-c-arrays)
extern const char perfloom_report_js[];   // NOLINT(*-c-arrays)
extern const char perfloom_report_css[];  // NOLINT(*-c-arrays)
}
