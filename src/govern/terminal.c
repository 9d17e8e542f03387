#include "govern/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { KEY_BYTES = 256 };

bool terminal_mirror_open(terminal_mirror *mirror, int master, int real) {
    *mirror = (terminal_mirror){.master = master, .real = real};
    return isatty(real) && tcgetattr(master, &mirror->modes) == 0 &&
           ioctl(master, TIOCGWINSZ, &mirror->size) == 0;
}

/* A terminal that controls no job here is anyone's. */
static bool in_foreground(const terminal_mirror *mirror) {
    pid_t group = tcgetpgrp(mirror->real);
    return group < 0 || group == getpgrp();
}

static void follow_size(terminal_mirror *mirror) {
    struct winsize size;
    if (ioctl(mirror->real, TIOCGWINSZ, &size) != 0 || memcmp(&size, &mirror->size, sizeof size) == 0) return;
    mirror->size = size;
    ioctl(mirror->master, TIOCSWINSZ, &size);
    /* The real terminal's signal may have reached the program while its own still had the old size. */
    pid_t group = tcgetpgrp(mirror->real);
    if (group > 0) killpg(group, SIGWINCH);
}

static bool same_modes(const struct termios *left, const struct termios *right) {
    return left->c_iflag == right->c_iflag && left->c_oflag == right->c_oflag &&
           left->c_lflag == right->c_lflag && memcmp(left->c_cc, right->c_cc, sizeof left->c_cc) == 0;
}

static void follow_modes(terminal_mirror *mirror) {
    struct termios modes, real;
    if (tcgetattr(mirror->master, &modes) != 0) return;
    mirror->modes_owed |= !same_modes(&modes, &mirror->modes);
    mirror->modes = modes;
    if (!mirror->modes_owed || !in_foreground(mirror) || tcgetattr(mirror->real, &real) != 0) return;
    modes.c_cflag = real.c_cflag; /* a serial line's speed and parity */
    tcsetattr(mirror->real, TCSANOW, &modes);
    mirror->modes_owed = false;
}

/* On Linux, even an empty read would have to wait while another process is blocked in one. */
static bool program_awaits_keys(const terminal_mirror *mirror) {
    int slave = ioctl(mirror->master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (slave < 0) return false;
    char byte;
    bool awaits = read(slave, &byte, 0) < 0 && errno == EAGAIN;
    close(slave);
    return awaits;
}

/* For pagers, which read their keys from standard error. Other keys stay for whoever reads the real one. */
static void pass_keys(const terminal_mirror *mirror) {
    int waiting = 0;
    if (ioctl(mirror->real, FIONREAD, &waiting) != 0 || waiting == 0) return;
    if (!in_foreground(mirror) || !program_awaits_keys(mirror)) return;
    char keys[KEY_BYTES];
    ssize_t size = read(mirror->real, keys, sizeof keys);
    if (size > 0 && write(mirror->master, keys, (size_t)size) < 0) return;
}

void terminal_follow(terminal_mirror *mirror) {
    follow_size(mirror);
    follow_modes(mirror);
    pass_keys(mirror);
}

/* The real terminal will put its own return before each newline. */
static size_t drop_added_returns(char *bytes, size_t size) {
    size_t kept = 0;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != '\r' || i + 1 == size || bytes[i + 1] != '\n') bytes[kept++] = bytes[i];
    return kept;
}

ssize_t terminal_read(terminal_mirror *mirror, char *bytes, size_t room) {
    ssize_t size = read(mirror->master, bytes, room);
    if (size <= 0) return size;
    /* A return and its newline enter the terminal together, but a read may end between them. */
    while (bytes[size - 1] == '\r' && (size_t)size < room && read(mirror->master, bytes + size, 1) == 1)
        size++;
    follow_modes(mirror);
    bool adds_returns = (mirror->modes.c_oflag & OPOST) && (mirror->modes.c_oflag & ONLCR);
    return adds_returns ? (ssize_t)drop_added_returns(bytes, (size_t)size) : size;
}
