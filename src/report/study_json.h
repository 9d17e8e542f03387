/* A finished study as JSON. */
#ifndef PART_REPORT_STUDY_JSON_H
#define PART_REPORT_STUDY_JSON_H

#include "formats/json.h"
#include "study/study.h"

json_t *study_to_json(const study *work);
/* What the report's charts draw. */
json_t *study_to_chart_json(const study *work);

#endif
