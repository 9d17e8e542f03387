#include "govern/stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { TERMINAL_CAPACITY_BYTES = 131072 };
/* Wide, as programs cut their lines to fit. */
static const struct winsize UNSEEN_WINDOW = {.ws_row = 50, .ws_col = 200};

void stream_close(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

bool stream_open_pipe(stream_ends *ends) {
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) != 0) return false;
    fcntl(fds[0], F_SETFL, O_NONBLOCK);
    *ends = (stream_ends){fds[0], fds[1]};
    return true;
}

static bool set_up(int terminal, int model) {
    struct termios modes;
    struct winsize size = UNSEEN_WINDOW;
    if (tcgetattr(model >= 0 ? model : terminal, &modes) != 0) return false;
    if (model >= 0)
        ioctl(model, TIOCGWINSZ, &size);
    else
        modes.c_oflag &= ~(tcflag_t)OPOST;
    tcsetattr(terminal, TCSANOW, &modes); /* it may refuse a serial line's parity, and still take the rest */
    return ioctl(terminal, TIOCSWINSZ, &size) == 0;
}

bool stream_open_terminal(stream_ends *ends, int model) {
    int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    *ends = (stream_ends){posix_openpt(flags | O_NONBLOCK), -1};
    if (ends->reader >= 0 && unlockpt(ends->reader) == 0)
        ends->program = ioctl(ends->reader, TIOCGPTPEER, flags);
    if (ends->program >= 0 && set_up(ends->program, model)) return true;
    stream_close(&ends->reader);
    stream_close(&ends->program);
    return false;
}

size_t stream_capacity(int reader) {
    int bytes = fcntl(reader, F_GETPIPE_SZ);
    return bytes > 0 ? (size_t)bytes : TERMINAL_CAPACITY_BYTES;
}
