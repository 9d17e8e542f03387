#include "govern/target.h"

static const double FIRST_LOOK_S = 0.25;

void target_look_for_cards(run_context *run, bool at_once, double longest_wait_s, double now_s) {
    if (run->roster.settled || run->job.ended || (!at_once && now_s < run->look_at_s)) return;
    if (run->look_at_s > 0 || at_once) roster_adopt_used(&run->roster, run->job.child);
    run->look_wait_s = clamp(at_once ? 0 : 2 * run->look_wait_s, FIRST_LOOK_S, longest_wait_s);
    run->look_at_s = now_s + run->look_wait_s;
}
