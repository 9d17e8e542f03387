/* Command-line options, described once for both parsing and --help. */
#ifndef PART_APPS_OPTIONS_H
#define PART_APPS_OPTIONS_H

#include "base/error.h"

enum { OPTION_LIST_MAX = 64 };

typedef struct {
    const char *items[OPTION_LIST_MAX];
    int count;
} option_list;

/* Exactly one of the five destinations is set. Numbers must lie in [low, high]. */
typedef struct {
    const char *name, *value_name, *help;
    bool *flag;
    const char **text;
    option_list *list; /* repeatable, and split at commas */
    double *number;
    int *integer;
    double low, high;
} option_spec;

typedef struct {
    const char *command; /* such as "part run" */
    const char *usage, *description;
    const option_spec *options;
    int option_count;
    int max_operands;
    bool operands_end_options; /* the operands are another program's command line */
} command_spec;

/* Returns the index in argv of the first operand, or -1 on an error. Prints the help and exits on --help. */
int options_parse(const command_spec *spec, int argc, char **argv, part_error *error);

#endif
