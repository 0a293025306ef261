#include "assets.hpp"

// The assembler takes megabytes at once, where a C++ array would take the compiler a minute.
#define PERFLOOM_EMBED(symbol, file) \
  asm(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n.incbin \"" file "\"\n.byte 0\n.popsection")

PERFLOOM_EMBED(perfloom_plotly_js, PERFLOOM_PLOTLY_JS);
PERFLOOM_EMBED(perfloom_report_js, PERFLOOM_WEB "/report.js");
PERFLOOM_EMBED(perfloom_report_css, PERFLOOM_WEB "/report.css");
