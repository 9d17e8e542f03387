/* The cost of each libpart call, in microseconds, as JSON. Run it under `part run --policy static`, which
 * does not pace, so that no sleep is counted. */
#include "base/clock.h"
#include "part.h"

#include <stdio.h>

enum { FRAMES = 200000, GPUS = 8 };

int main(void) {
    part_client *client = part_connect();
    if (!client) return 1;
    char names[GPUS][48]; /* as long as UUIDs, and alike until the end: the worst case for looking one up */
    for (int i = 0; i < GPUS; i++)
        snprintf(names[i], sizeof names[i], "cpu-00000000-0000-4000-8000-00000000000%d", i);
    double begin_s = 0, share_s = 0, done_s = 0, end_s = 0, shares[GPUS];
    for (int frame = 0; frame < FRAMES; frame++) {
        double marks[5] = {clock_now_s()};
        part_frame_begin(client);
        marks[1] = clock_now_s();
        for (int i = 0; i < GPUS; i++) shares[i] = part_frame_share(client, names[i]);
        marks[2] = clock_now_s();
        for (int i = 0; i < GPUS; i++) part_gpu_done(client, names[i], shares[i], 1e-6);
        marks[3] = clock_now_s();
        part_frame_end(client);
        marks[4] = clock_now_s();
        begin_s += marks[1] - marks[0];
        share_s += (marks[2] - marks[1]) / GPUS;
        done_s += (marks[3] - marks[2]) / GPUS;
        end_s += marks[4] - marks[3];
    }
    part_disconnect(client);
    double scale = 1e6 / FRAMES;
    printf("{\"part_frame_begin\": %g, \"part_frame_share\": %g, \"part_gpu_done\": %g, \"part_frame_end\": "
           "%g}\n",
           scale * begin_s, scale * share_s, scale * done_s, scale * end_s);
    return 0;
}
