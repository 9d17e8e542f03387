/* The names of the simulator's policies. */
#include "sim/experiment.h"

#include <string.h>

static const struct {
    const char *name; /* NULL where the controller names it */
    const char *note;
} POLICIES[SIM_POLICY_COUNT] = {
    [POLICY_STATIC] = {NULL, "default settings, equal shares, no pacing"},
    [POLICY_LIMITER] = {NULL, "full clocks, shares by speed, paced"},
    [POLICY_SIMPLE] = {NULL, "each power cap follows utilisation"},
    [POLICY_PAPER] = {NULL, "the published method: PPO moves each power cap"},
    [POLICY_PART] = {NULL, "learns the cards; sets clocks and shares"},
    [SIM_ZEUS] = {"zeus", "re-implementation: fixed power caps, from a profile"},
    [SIM_AUTOTDP] = {"autotdp", "re-implementation: power caps follow the frame rate"},
    [SIM_GEOPM] = {"geopm", "re-implementation: clocks follow GPU activity"},
    [SIM_ORACLE] = {"oracle", "knows the future and the true curves"},
};

const char *sim_policy_name(int policy) {
    return policy < POLICY_COUNT ? policy_name((policy_kind)policy) : POLICIES[policy].name;
}

int sim_policy_find(const char *name) {
    for (int policy = 0; policy < SIM_POLICY_COUNT; policy++)
        if (strcmp(name, sim_policy_name(policy)) == 0) return policy;
    return -1;
}

const char *sim_policy_note(int policy) { return POLICIES[policy].note; }

bool sim_policy_is_reimplementation(int policy) { return policy >= SIM_ZEUS && policy < SIM_ORACLE; }

bool sim_policy_keeps_limits(int policy) { return policy != POLICY_STATIC && policy < POLICY_COUNT; }
