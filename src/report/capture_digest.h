/* Another tool's capture, digested as if it were a trace. */
#ifndef PART_REPORT_CAPTURE_DIGEST_H
#define PART_REPORT_CAPTURE_DIGEST_H

#include "capture/figures.h"
#include "report/digest.h"

bool digest_capture(trace_digest *digest, const capture *read, const capture_figures *figures,
                    part_error *error);

#endif
