/* libpart: lets `part run` pace a program's frames and split them between GPUs, or follow a batch job.
 *
 *     part_client *part = part_connect();
 *     while (running) {
 *         part_frame_begin(part);
 *         render_and_wait_for_the_gpu();
 *         part_frame_end(part);
 *     }
 *     part_disconnect(part);
 *
 * Every call accepts NULL, so the same code runs with and without a governor. If the governor dies,
 * the program runs on unpaced. Between begin and end, part_frame_share and part_gpu_done may be
 * called from several threads at once; the other calls belong to one thread at a time.
 *
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef PART_H
#define PART_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct part_client part_client;

/* NULL when the program is not governed. */
part_client *part_connect(void);

/* Returns when the next frame is due. */
void part_frame_begin(part_client *client);

/* The fraction of this frame that a GPU should do; it may be 0. `gpu_id` is an id or a PCI address from
 * `part devices`. Any other name (such as "cpu") is a worker that gets a share but is not controlled.
 * Ask for every GPU in every frame: the shares of one frame then add up to 1. With a NULL client each
 * answer is 1, so dividing by their sum gives an equal split. Up to 16 GPUs get shares. */
double part_frame_share(part_client *client, const char *gpu_id);

/* Reports that a GPU did `share` of this frame in `seconds` of GPU time. Without such reports, the time
 * from begin to end counts as GPU time. */
void part_gpu_done(part_client *client, const char *gpu_id, double share, double seconds);

/* Call it once the frame's GPU work has finished. */
void part_frame_end(part_client *client);

/* For a job with no frames, under `part run --slowdown`: reports that `amount` more work has been finished,
 * in any one unit. It never sleeps, and any thread may call it at any time. A program that calls it is judged
 * by it, and not by its frames. */
void part_progress(part_client *client, double amount);

void part_disconnect(part_client *client);

#ifdef __cplusplus
}
#endif

#endif
