/* The command line of `part tune`. */
#ifndef PART_APPS_TUNE_OPTIONS_H
#define PART_APPS_TUNE_OPTIONS_H

#include "common/options.h"
#include "tune/tuner.h"

typedef struct {
    tune_config config;
    const char *replay_path, *summary_path, *profile_path, *log_path; /* any may be NULL */
    option_list gpus;
} tune_command;

/* Fills in what the command line says; `config.workload` may be left NULL. */
bool tune_options_parse(int argc, char **argv, tune_command *command, part_error *error);

#endif
