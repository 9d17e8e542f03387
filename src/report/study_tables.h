/* The study's tables, for the report and the terminal alike. */
#ifndef PART_REPORT_STUDY_TABLES_H
#define PART_REPORT_STUDY_TABLES_H

#include "report/grid.h"
#include "study/analysis.h"

grid table_of_published(const study *work);
grid table_of_scenes(const study *work);
grid table_of_forecasts(const study *work);

grid table_of_policies(study_view view);
/* Each policy against `part`. */
grid table_of_tests(study_view view);
/* Energy for each frame, and late frames. */
grid table_by_scene(study_view view);
grid table_of_stability(study_view view);
grid table_of_nodes(study_view view);
grid table_of_ablation(study_view view);

#endif
