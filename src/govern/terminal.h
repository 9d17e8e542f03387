/* Keeps the program's pseudo-terminal and the real terminal alike. */
#ifndef PART_GOVERN_TERMINAL_H
#define PART_GOVERN_TERMINAL_H

#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/types.h>
#include <termios.h>

#define TERMINAL_FOLLOW_S 0.04

typedef struct {
    int master, real;
    struct winsize size;  /* the real terminal's, as last seen */
    struct termios modes; /* the pseudo-terminal's, likewise */
    bool modes_owed;      /* the program changed them, and the real terminal has yet to follow */
} terminal_mirror;

/* False unless both are terminals. */
bool terminal_mirror_open(terminal_mirror *mirror, int master, int real);
/* Call it at least every TERMINAL_FOLLOW_S. The size goes to the program, its modes go to the real terminal,
 * and keys go to it if it waits for them on its output. */
void terminal_follow(terminal_mirror *mirror);
/* Like read, but gives the bytes as the program wrote them. The real terminal is ready for them on return. */
ssize_t terminal_read(terminal_mirror *mirror, char *bytes, size_t room);

#endif
