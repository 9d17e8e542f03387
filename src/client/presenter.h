/* What the Vulkan layer and the OpenGL hook share: it turns presents into the channel's frames.
 *
 *     uint64_t frame = presenter_before(surface, area_px, can_time);
 *     if (frame) close_the_timing_of(frame);
 *     present();
 *     if (frame) report_finished_timings();     with presenter_gpu_time
 *     presenter_after(frame);                   sleeps
 *     if (frame) report_finished_timings();     the GPU has often finished meanwhile
 *
 * Any thread may make any call. None prints or changes errno, and only the first waits for the governor. Each
 * hook has its own copy, and the governor serves one at a time, so no frame is counted twice. */
#ifndef PART_CLIENT_PRESENTER_H
#define PART_CLIENT_PRESENTER_H

#include <stdbool.h>
#include <stdint.h>

/* A frame waits for its GPU time until this many later ones have been presented. */
enum { PRESENTER_WAITING_FRAMES = 8 };

/* The name of a software device. */
#define PRESENTER_SOFTWARE "cpu"

/* False if the program was not started by a governor: a hook should then stay out of the way altogether. */
bool presenter_is_wanted(void);

/* Call it just before `surface` (any number but 0) presents. Returns the number of the frame that this ends,
 * or 0 if it ends none, because the program is not governed or this is not its main surface. `area_px` may be
 * 0 if it is unknown. `timed` promises a presenter_gpu_time for the frame. */
uint64_t presenter_before(uint64_t surface, uint64_t area_px, bool timed);

/* Call it after the present, with what presenter_before returned. Returns when the next frame is due.
 * Sleeping here, before the program reads its input, adds no latency. */
void presenter_after(uint64_t frame);

/* Frames must be reported in order; any that are passed over go untimed, as does one whose `seconds` is
 * negative. `gpu` is an NVIDIA UUID ("GPU-..."), a PCI address or PRESENTER_SOFTWARE; with NULL the governor
 * looks for the card that the process has open. */
void presenter_gpu_time(uint64_t frame, const char *gpu, double seconds);

/* The program has waited this long for an image to draw in. */
void presenter_waited(double seconds);

/* The surface is gone, so another may take its place at once. */
void presenter_forget(uint64_t surface);

#endif
