/* The name by which profiles and partd know a command line. */
#ifndef PART_GOVERN_PROGRAM_NAME_H
#define PART_GOVERN_PROGRAM_NAME_H

/* The program's file name without its folder, looking through launchers. It points into `words`, which has
 * at least one word before its NULL. */
const char *program_name(char *const *words);

#endif
