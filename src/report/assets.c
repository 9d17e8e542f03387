#include "report/assets.h"

#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n.incbin \"" path        \
            "\"\n.byte 0\n.popsection")

EMBED(report_chart_library, CHART_JS);
EMBED(report_common, PAGE "/common.js");
EMBED(report_charts, PAGE "/charts.js");
EMBED(report_study_charts, PAGE "/study.js");
EMBED(report_study_style, PAGE "/study.css");
EMBED(report_style, PAGE "/style.css");
