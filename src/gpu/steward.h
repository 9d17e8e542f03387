/* Holds a card in trust: turns wishes into settings, journals before it writes, checks that what it
 * wrote stays and works, and gives the card back as it was. */
#ifndef PART_GPU_STEWARD_H
#define PART_GPU_STEWARD_H

#include "gpu/effect.h"
#include "gpu/journal.h"
#include "gpu/lease.h"

typedef struct {
    const char *state; /* the state folder; NULL for a simulated card, which needs no journal */
    const char *writer;
    notifier notes;
} steward_config;

typedef struct {
    gpu *card;
    gpu_limits applied;
    double applied_at_s;
    int writes;
    bool lost;
    double reset_at_s; /* when its settings were last found changed; 0 if never */
    /* The user chose the cap, so it stays even if the card cannot get down to it, while the owner's holds. */
    bool cap_may_be_missed, told_of_miss;

    steward_config config;
    gpu_lease lease;
    journal_entry entry;   /* on disk while any of its flags is set */
    gpu_settings expected; /* what the card should now read back */
    double earlier_ceiling_mhz;
    effect_check effects[LIMIT_KINDS];
    unsigned to_rewrite; /* a bit for each kind of limit */
    double checked_at_s, upheld_at_s, retry_at_s;
    double owed_until_s; /* when to try again for an owner's cap that the card did not take */
    bool is_ending;
    double upsets, upset_at_s; /* recent changes by someone else */
    int failures;
    double written_s[NVML_WRITES_PER_S]; /* newest first */
} gpu_steward;

/* Takes the card's lease, repairs what an earlier run left, and reads the card anew. Changes nothing else. */
bool steward_begin(gpu_steward *steward, gpu *card, const steward_config *config, part_error *error);

/* Settles whether NVML will let PART control the card, by writing the cap that it already has. A card
 * that has no caps at all is, if `may_lock`, locked to its whole clock range instead, and unlocked again.
 * Fails if the journal cannot be written. */
bool steward_try_controls(gpu_steward *steward, bool may_lock, part_error *error);

/* Moves the card towards `wish`. A control that fails for good is marked CONTROL_NO on the card. */
void steward_apply(gpu_steward *steward, gpu_limits wish, double now_s);
/* Checks the card against what was written; call it with each sample, before steward_apply. */
void steward_watch(gpu_steward *steward, const gpu_sample *sample);
/* The settings may have been reset, as by a suspend: write them again. */
void steward_doubt(gpu_steward *steward);

/* Restores the owner's settings and ends the lease. On failure the journal keeps them. */
bool steward_end(gpu_steward *steward, part_error *error);

#endif
