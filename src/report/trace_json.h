/* A trace's digest as JSON. */
#ifndef PART_REPORT_TRACE_JSON_H
#define PART_REPORT_TRACE_JSON_H

#include "formats/json.h"
#include "report/digest.h"

json_t *digest_totals_json(const trace_digest *digest);
/* For the charts. Series with no known value are left out. */
json_t *digest_course_json(const trace_digest *digest);

#endif
