/* The [profile NAME] sections of partd's file or the user's: goals by program name and power source. */
#ifndef PART_GOVERN_PROGRAM_PROFILES_H
#define PART_GOVERN_PROGRAM_PROFILES_H

#include "formats/ini.h"
#include "govern/goal.h"

typedef struct {
    char programs[INI_TEXT_BYTES]; /* globs, comma-separated */
    int power;                     /* a power_source, or -1 for both */
    run_goal goal;
} program_profile;

/* Starts as all zeros, and its owner frees `items`. */
typedef ARRAY(program_profile) program_profiles;

bool program_profiles_add(program_profiles *profiles, const ini_section *section, part_error *error);
/* Adds those of a file that has no other sections. */
bool program_profiles_read(program_profiles *profiles, const char *path, part_error *error);
/* Fills what `goal` leaves open from each profile that fits, the most specific first. */
void program_profiles_fill(const program_profiles *profiles, const char *program, power_source power,
                           run_goal *goal);

#endif
