/* Text files built into the executable, so that a report needs nothing beside it. */
#ifndef PART_REPORT_ASSETS_H
#define PART_REPORT_ASSETS_H

extern const char report_chart_library[], report_common[], report_charts[], report_style[];
extern const char report_study_charts[], report_study_style[];
extern const char report_analysis_data[], report_analysis_charts[], report_analysis_page[];
extern const char report_analysis_plot[], report_analysis_style[];
extern const char report_trace_charts[], report_trace_style[];

#endif
