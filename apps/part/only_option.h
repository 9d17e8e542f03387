/* The option of every command that reads captures. */
#ifndef PART_APPS_ONLY_OPTION_H
#define PART_APPS_ONLY_OPTION_H

#define ONLY_OPTION(variable)                                                                                \
    { "only", "NAME", "read this process or GPU of the capture, by name or id", .text = &(variable) }

#endif
