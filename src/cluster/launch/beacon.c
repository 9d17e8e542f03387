#include "cluster/launch/beacon.h"

#include "base/text.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void beacon_send(const char *token, beacon signal) {
    char line[PIPE_BUF]; /* so it is written whole */
    text_format(line, sizeof line - 1, "@%s %c %d %.10g %s", token, signal.kind, signal.number, signal.value,
                signal.text ? signal.text : "");
    size_t length = strlen(line);
    line[length] = '\n';
    if (write(STDERR_FILENO, line, length + 1) < 0) return; /* the launcher acts on silence */
}

bool beacon_parse(const char *token, const char *line, beacon *signal) {
    char mark[64], *rest;
    TEXT_FORMAT(mark, "@%s ", token);
    const char *at = strstr(line, mark);
    if (!at || !*(at += strlen(mark))) return false;
    signal->kind = (beacon_kind)*at;
    signal->number = (int)strtol(at + 1, &rest, 10);
    signal->value = strtod(rest, &rest);
    signal->text = rest + (*rest == ' ');
    return true;
}

bool beacon_tell(int input, launcher_word word) { return write(input, &(char){(char)word}, 1) == 1; }

launcher_word beacon_listen(void) {
    char bytes[256];
    ssize_t got = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0
                      ? read(STDIN_FILENO, bytes, sizeof bytes)
                      : 0;
    return got <= 0 ? WORD_NONE : memchr(bytes, WORD_STOP, (size_t)got) ? WORD_STOP : WORD_ALIVE;
}
