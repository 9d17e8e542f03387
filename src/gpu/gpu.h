/* One interface to every card, real or simulated. A card belongs to one thread at a time. */
#ifndef PART_GPU_GPU_H
#define PART_GPU_GPU_H

#include "base/array.h"
#include "base/error.h"
#include "base/gpu_limits.h"

#include <sys/types.h>

enum { GPU_ID_BYTES = 96, GPU_MAX_CLOCK_STEPS = 512, GPU_MAX_LEVELS = 16 };
/* A setting is one call to NVML, but up to six files in sysfs. */
enum { NVML_WRITES_PER_S = 7, SYSFS_WRITES_PER_S = 4 };
/* A driver may report a ceiling this far from the one that was set. */
enum { CLOCK_ROUNDING_MHZ = 30 };

/* What gpu_read fetches; each costs a driver call. */
enum {
    READ_UTILIZATION = 1 << 0,
    READ_POWER = 1 << 1,
    READ_ENERGY = 1 << 2,
    READ_CORE_CLOCK = 1 << 3,
    READ_MEMORY_CLOCK = 1 << 4,
    READ_TEMPERATURE = 1 << 5,
    READ_THROTTLE = 1 << 6,
    READ_ALL = (1 << 7) - 1,
};

enum {
    THROTTLE_UNKNOWN = -1,
    THROTTLE_POWER = 1 << 0,
    THROTTLE_THERMAL = 1 << 1,
    THROTTLE_CURRENT = 1 << 2,
    THROTTLE_OTHER = 1 << 3,
};

/* Whatever was not asked for, or could not be read, is UNKNOWN. */
typedef struct {
    double time_s;
    double utilization; /* 0 to 1 */
    double power_w, energy_j, core_mhz, memory_mhz, temperature_c;
    int throttle;
} gpu_sample;

/* How a card's clock ceiling is written. The journal stores these by name. */
typedef enum {
    CLOCKS_NONE,
    CLOCKS_LOCK,        /* NVIDIA; cannot be read back */
    CLOCKS_MAXIMUM,     /* AMD "s 1 MHZ", and Intel's max_freq */
    CLOCKS_OFFSET,      /* RDNA4 "s OFFSET"; the ceiling is nominal */
    CLOCKS_LEVEL_MASK,  /* Polaris and Vega: enable only the lower levels */
    CLOCKS_LEVEL_TABLE, /* Polaris and Vega "s LEVEL MHZ MV" */
} clock_method;

/* Everything that PART may change on a card, and so everything needed to put it back. */
typedef struct {
    double cap_w;
    clock_method method;
    double ceiling_mhz, boost_mhz;
    char performance_level[32];
    int level_count;
    double level_mhz[GPU_MAX_LEVELS], level_mv[GPU_MAX_LEVELS];
} gpu_settings;

typedef enum { CONTROL_NO, CONTROL_UNTRIED, CONTROL_YES } control_state;

typedef struct {
    control_state state;
    bool needs_privilege; /* nothing but permission stands in the way */
    char reason[400];     /* why not, and how to enable it */
} gpu_control;

typedef struct {
    pid_t pid;
    bool computes; /* if not, it only draws */
    double busy;   /* the fraction of the time that the card worked for it, or UNKNOWN */
} gpu_process;

typedef ARRAY(gpu_process) gpu_process_list;

typedef struct gpu gpu;

typedef struct {
    /* Fills in the name, limits, controls and clock steps, given the settings just read into `found`. */
    bool (*describe)(gpu *card, part_error *error);
    /* False only if the card is lost. */
    bool (*read)(gpu *card, unsigned what, gpu_sample *sample, part_error *error);
    void (*read_settings)(gpu *card, gpu_settings *settings);
    bool (*set_cap)(gpu *card, double cap_w, part_error *error);
    void (*read_cap_range)(gpu *card); /* optional */
    /* Always called straight after read_settings, or after another set_ceiling on a card with CLOCKS_LOCK. */
    bool (*set_ceiling)(gpu *card, const gpu_settings *owner, double mhz, part_error *error);
    bool (*restore_clocks)(gpu *card, const gpu_settings *owner, part_error *error);
    void (*close)(gpu *card); /* optional; gpu_close frees the card itself */
    /* Optional: completes the identity of a card that was found asleep. */
    bool (*attach)(gpu *card, part_error *error);
    /* Optional: the processes that the driver lists on the card. Returns how many. */
    int (*list_processes)(gpu *card, bool compute_only, pid_t *pids, int room);
    /* With list_processes, and safe beside the thread that has the card. The first replaces the list, and is
     * false if it may lack some. The second fills in `busy` since *seen_us, which starts at 0, and moves that
     * on. */
    bool (*find_processes)(gpu *card, gpu_process_list *list);
    void (*time_processes)(gpu *card, gpu_process_list *list, unsigned long long *seen_us);
    /* Optional, and called as set_ceiling is. A memory ceiling cannot be read back on any card. */
    bool (*set_memory)(gpu *card, double mhz, part_error *error);
    bool (*restore_memory)(gpu *card, const gpu_settings *owner, part_error *error);
} gpu_backend;

struct gpu {
    /* Known from discovery. */
    const gpu_backend *backend;
    const char *vendor; /* "nvidia", "amd" or "intel" */
    int index, vendor_index;
    char id[GPU_ID_BYTES], pci_address[32];
    char alias[GPU_ID_BYTES]; /* what the vendor's runtime calls it, if that is not the id */
    char folder[512];         /* the PCI device in sysfs, or "" */
    bool simulated;

    /* Known once opened. */
    bool opened;
    char name[128];
    bool partitioned; /* MIG: other tenants may share it */
    gpu_settings found;
    double enforced_cap_w, cap_min_w, cap_max_w, cap_default_w;
    double cap_trusted_w;  /* a floor found by being refused; 0 until then */
    bool cap_is_fragile;   /* lower it in small steps */
    int writes_per_s;      /* at most, so that writing and sampling together stay within 50 driver calls */
    double power_window_s; /* the power reading is the mean over this long */
    double max_mhz;
    int clock_step_count; /* ascending, and none above the owner's ceiling */
    double clock_steps_mhz[GPU_MAX_CLOCK_STEPS];
    int memory_step_count; /* ascending */
    double memory_steps_mhz[GPU_MAX_LEVELS];
    gpu_control clock_control, cap_control, memory_control;
    char driver_version[80]; /* "" for a driver that comes with the kernel */
};

/* Whether PART_READ_ONLY forbids writing to drivers. */
bool gpu_writes_forbidden(void);

/* Looks at sysfs alone, which does not wake the card. */
bool gpu_is_asleep(const gpu *card);
/* Reads the card's description, anew if it is open already. Wakes a sleeping card. */
bool gpu_open(gpu *card, part_error *error);
/* A sleeping card is left asleep, with every reading unknown. False if the card is lost. */
bool gpu_read(gpu *card, unsigned what, double now_s, gpu_sample *sample, part_error *error);
gpu_settings gpu_read_settings(gpu *card);
void gpu_close(gpu *card);

/* Whether an AMD card is at a performance level, such as "low", that pins its clock. */
bool gpu_level_is_forced(const gpu_settings *settings);

/* The lowest of the clock steps that PART will set. */
int gpu_lowest_clock_step(const gpu *card);
int gpu_lowest_memory_step(const gpu *card);
/* The lowest cap that PART will set under an owner's cap. */
double gpu_cap_floor_w(const gpu *card, double owner_cap_w);

/* The nearest limits that PART would set on this card, as it was found. One that it has no range for is left
 * alone. */
gpu_limits gpu_fit_limits(const gpu *card, gpu_limits wanted);
gpu_control *gpu_control_of(gpu *card, limit_kind kind);

/* After the driver has refused a cap as out of range: raises the lowest that PART will set. Ranges move with
 * the driver's state, and some drivers refuse their own minimum. False if that would leave no room. */
bool gpu_raise_cap_floor(gpu *card, double refused_w, double accepted_w);

/* The only ways to change a card. Each keeps within the card's range and the owner's settings. */
bool gpu_set_cap(gpu *card, const gpu_settings *owner, double cap_w, part_error *error);
bool gpu_set_ceiling(gpu *card, const gpu_settings *owner, double mhz, part_error *error);
bool gpu_set_memory(gpu *card, double mhz, part_error *error);
bool gpu_restore_memory(gpu *card, const gpu_settings *owner, part_error *error);
bool gpu_restore_cap(gpu *card, const gpu_settings *owner, part_error *error);
bool gpu_restore_clocks(gpu *card, const gpu_settings *owner, part_error *error);

/* For back ends. */
void gpu_init(gpu *card, const gpu_backend *backend, const char *vendor);
gpu_sample gpu_sample_unknown(double time_s);
void gpu_space_clock_steps(gpu *card, double low_mhz, double high_mhz, double step_mhz);
/* Takes any order, and repeats. */
void gpu_set_memory_steps(gpu *card, double *listed_mhz, int count);
void gpu_control_set(gpu_control *control, control_state state, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
