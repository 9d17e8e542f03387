#include "report/assets.h"

#include "base/embed.h"

EMBED(report_chart_library, CHART_JS);
EMBED(report_common, PAGE "/common.js");
EMBED(report_charts, PAGE "/charts.js");
EMBED(report_study_charts, PAGE "/study.js");
EMBED(report_study_style, PAGE "/study.css");
EMBED(report_analysis_data, PAGE "/analysis_data.js");
EMBED(report_analysis_plot, PAGE "/analysis_plot.js");
EMBED(report_analysis_charts, PAGE "/analysis_charts.js");
EMBED(report_analysis_page, PAGE "/analysis_page.js");
EMBED(report_analysis_style, PAGE "/analysis.css");
EMBED(report_trace_charts, PAGE "/trace.js");
EMBED(report_trace_style, PAGE "/trace.css");
EMBED(report_style, PAGE "/style.css");
