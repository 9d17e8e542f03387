/* The input is what a client sends to a partd that has no cards. Each line is also read as partd's answer. */
#include "broker/description.h"
#include "daemon/client.h"
#include "daemon/settings.h"
#include "fuzz.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

static daemon_hall hall;

int start_no_guardian(const char *state, const char *writer,
                      part_error *error) __asm__("__wrap_guardian_start");

/* A real one would be this program again. */
int start_no_guardian(const char *state, const char *writer, part_error *error) {
    (void)state, (void)writer, (void)error;
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static void open_hall(part_error *error) {
    static daemon_options options;
    options = (daemon_options){.state = getenv("PART_STATE_DIR"), .log = NO_NOTES};
    hall.options = &options;
    REQUIRE(uv_loop_init(&hall.loop) == 0 && errands_open(&hall.errands, &hall.loop) == 0 &&
            daemon_config_read(NULL, &hall.config, error));
    signal(SIGPIPE, SIG_IGN);
    hall_open_tick(&hall);
}

static void check_replies(int socket) {
    FILE *replies = fdopen(socket, "r");
    char *line = NULL;
    REQUIRE(replies);
    for (size_t room = 0; getline(&line, &room, replies) > 0 && strchr(line, '\n');) {
        json_t *reply = json_loads(line, 0, NULL);
        REQUIRE(json_object_get(reply, "reply") || json_object_get(reply, "event"));
        json_decref(reply);
    }
    free(line);
    fclose(replies);
}

static void ask(fuzz_input input) {
    int ends[2];
    daemon_user *user = user_for(&hall, getuid());
    REQUIRE(user && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    user->allowance = (token_bucket){0};
    hall.status.made_s = 0;
    client_open(&hall, ends[0], (peer_identity){getpid(), getuid(), NULL, 0}, user);
    REQUIRE(write(ends[1], input.bytes, input.size) >= 0 && shutdown(ends[1], SHUT_WR) == 0);
    while (hall.clients.count > 0 || hall.errands.away > 0) uv_run(&hall.loop, UV_RUN_NOWAIT);
    check_replies(ends[1]);
}

static void hear(const json_t *message) {
    static gpu card;
    card_standing standing = {0};
    gpu_limits limits;
    gpu_init(&card, NULL, "nvidia");
    description_apply(message, &card);
    REQUIRE(card.clock_step_count <= GPU_MAX_CLOCK_STEPS && card.memory_step_count <= GPU_MAX_LEVELS);
    standing_decode(message, 1, &standing);
    if (wire_to_limits(json_object_get(message, "limits"), &limits))
        REQUIRE(!(limits.cap_w <= 0) && !(limits.core_mhz <= 0));
}

void fuzz_one(fuzz_input input, part_error *error) {
    if (!hall.options) open_hall(error);
    ask(input);
    char *text = fuzz_text(input), *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        json_t *message = json_loads(line, 0, NULL);
        if (message) hear(message);
        json_decref(message);
    }
    free(text);
}
