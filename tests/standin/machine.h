/* The stand-in machine: cards in one mapped file, shared by the stand-in NVML, the stand-in sysfs, the
 * test game and the tests. It is written apart from the simulator, so that a mistake in one is not
 * hidden by the same mistake in the other. tests/e2e/machine.py reads the field list below. */
#ifndef PART_TESTS_MACHINE_H
#define PART_TESTS_MACHINE_H

#include <stdbool.h>
#include <stdio.h>

enum { MACHINE_CARDS = 16, MACHINE_LEVELS = 8, MACHINE_PROCESSES = 320 };
enum { KIND_NONE, KIND_NVIDIA, KIND_RDNA3, KIND_RDNA4, KIND_POLARIS, KIND_APU, KIND_I915, KIND_XE };
enum { LEVEL_AUTO, LEVEL_MANUAL, LEVEL_LOW };
/* ROCm holds memory and shows no engine time; a process that has only opened the card shows neither. */
enum { USE_COMPUTE, USE_GRAPHICS, USE_ROCM, USE_OPEN_ONLY };

typedef struct {
    /* BEGIN FIELDS */
    double nvml_sessions, vgpu_guest;
    double kind, serial, speed, top_mhz, knee, busy_w, idle_w, delay_s;
    double cap_min_w, cap_max_w, cap_default_w;
    double cap_w, ceiling_mhz, boost_mhz, level, mask_top, undervolt_mv;
    double staged_mhz, level_mhz[8], level_mv[8], staged_level_mhz[8], staged_level_mv[8];
    double cap_floor_mhz, memory_top_mhz, memory_w, memory_ceiling_mhz, memory_error;
    double earlier_mhz, changed_s;
    double lock_error, undo_error, cap_error, read_error, energy_error, power_error, block_s;
    double ignores_cap, ignores_lock, counter_scale, mig, process, foreign_utilization;
    double extra_j, busy_s, extra_w, utilization, worked_s;
    double extra_c, temperature_error;
    double calls, writes, unjournaled_writes;
    double pids[320], uses[320], gpu_s[320], process_list_error, process_times_error;
    double queues, free_at_s, render_fault, frames_painted;
    double hidden_min_w, hidden_max_w, sag, counter_step_s, counter_at_s, counter_j;
    double slept_s, wall_jump_s;
    /* END FIELDS */
} standin_card;

/* From STANDIN_DIR; NULL if that is not set. */
standin_card *machine_cards(void);
int machine_index(const standin_card *card);

/* STANDIN_UNPRIVILEGED=1 marks a process whose writes the drivers refuse. */
bool machine_refuses_writes(void);
/* Opens a file for appending that every user's programs may share. */
FILE *machine_open_log(const char *path);

/* The caller becomes one of the card's `pids` until it leaves or dies. */
void card_join(standin_card *card, int use);
void card_leave(standin_card *card);
typedef struct {
    int pid, use;
    double gpu_s;
} standin_process;
/* The living among `pids`; and `process`, living or not, if a test has put some other number there. */
int card_processes(const standin_card *card, standin_process out[MACHINE_PROCESSES + 1]);
bool card_find_process(const standin_card *card, int pid, standin_process *out);

/* By the published range, and by a narrower one that the driver may hide. */
bool card_takes_cap(const standin_card *card, double cap_w);

double card_mhz(const standin_card *card);
double card_memory_mhz(const standin_card *card);
double card_power_w(const standin_card *card);
double card_energy_j(const standin_card *card);
double card_utilization(const standin_card *card);

/* Call it just before a setting changes. Logs the write, and starts the card's delay. */
void card_note_write(standin_card *card, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Books work, given in seconds at speed 1, and returns how long it takes. On a card that `queues`, that
 * includes waiting for other processes' work; on any other, they do not slow each other. */
double card_work(standin_card *card, double work);
/* The same, for work of which the fraction `memory_bound` follows the memory clock and not the core's. */
double card_mixed_work(standin_card *card, double work, double memory_bound);

#endif
