#include "doctor.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "commands.h"
#include "common/options.h"
#include "output.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double CARDS_WAIT_S = 20;
static const char *const STATE_NAMES[FOUND_STATES] = {"ok", "note", "unknown", "absent", "broken"};

static json_t *encode_text(const char *text) {
    char printable[2048];
    TEXT_COPY(printable, text);
    text_make_printable(printable);
    return json_string(printable);
}

void doctor_found(const doctor_topic *topic, found_state state, const char *step, const char *format, ...) {
    char detail[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    json_array_append_new(topic->findings,
                          json_pack("{s:s, s:o?, s:s, s:s, s:o, s:o?}", "check", topic->check, "card",
                                    topic->card < 0 ? NULL : json_integer(topic->card), "title", topic->title,
                                    "state", STATE_NAMES[state], "detail", encode_text(detail), "step",
                                    step ? encode_text(step) : NULL));
}

void doctor_found_reason(const doctor_topic *topic, found_state state, const char *reason,
                         const char *otherwise) {
    static const char *const VERBS[] = {"run ", "boot ", "reboot ", "write ", "update ",
                                        "use ", "set ",  "join ",   "see ",   "Check "};
    for (const char *at = reason; (at = strpbrk(at, ";:.")); at++)
        for (int i = 0; i < COUNT_OF(VERBS) && at[1] == ' '; i++) {
            if (!text_starts_with(at + 2, VERBS[i])) continue;
            doctor_found(topic, state, at + 2, "%.*s", (int)(at - reason), reason);
            return;
        }
    doctor_found(topic, state, otherwise, "%s", reason);
}

static void *check_cards(void *findings) {
    doctor_check_cards(findings);
    return NULL;
}

/* A driver that hangs is a finding too. False if its thread is left behind. */
static bool check_cards_in_time(json_t *findings) {
    json_t *own = json_array();
    pthread_t thread;
    struct timespec deadline = clock_timespec(clock_now_s() + CARDS_WAIT_S);
    if (pthread_create(&thread, NULL, check_cards, own) != 0) {
        check_cards(own);
    } else if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) != 0) {
        doctor_found(&(doctor_topic){findings, "cards", "cards", -1}, FOUND_BROKEN,
                     "see `sudo dmesg`, and reset the card or reboot", "a driver has not answered in %.0f s",
                     CARDS_WAIT_S);
        return false;
    }
    json_array_extend(findings, own);
    json_decref(own);
    return true;
}

static int count_state(const json_t *findings, found_state state) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        count += strcmp(json_text_at(json_array_get(findings, i), "state", ""), STATE_NAMES[state]) == 0;
    return count;
}

static void print_findings(const json_t *findings) {
    double card_before = -1;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        double card = known_or(json_reading_at(finding, "card"), -1);
        const char *step = json_text_at(finding, "step", NULL);
        int indent = card >= 0 && card == card_before ? 2 : 0;
        if (i > 0 && card != card_before) printf("\n");
        card_before = card;
        printf("%-8s %*s%-*s %s\n", json_text_at(finding, "state", ""), indent, "", 16 - indent,
               json_text_at(finding, "title", ""), json_text_at(finding, "detail", ""));
        if (step) printf("%25s -> %s\n", "", step);
    }
    int broken = count_state(findings, FOUND_BROKEN);
    if (broken == 0)
        printf("\nNothing is broken.\n");
    else
        printf("\n%d thing%s broken.\n", broken, broken == 1 ? " is" : "s are");
}

int command_doctor(int argc, char **argv) {
    bool json = false;
    const option_spec options[] = {{"json", NULL, "print the findings as JSON", .flag = &json}};
    const command_spec spec = {
        .command = "part doctor",
        .usage = "[OPTION]...",
        .description = "Says what works on this machine, and the step that would enable the rest.\n"
                       "Changes nothing, and wakes no sleeping card. Exits with 1 if something is broken.",
        .options = options,
        .option_count = COUNT_OF(options)};
    part_error error;
    if (options_parse(&spec, argc, argv, &error) < 0) return fail_with(&error, EXIT_BAD_INPUT);
    json_t *findings = json_array();
    bool finished = check_cards_in_time(findings);
    bool has_partd = doctor_check_partd(findings);
    doctor_check_state(findings);
    doctor_check_installation(findings);
    doctor_check_profiles(findings);
    doctor_check_host(findings, has_partd);
    int broken = count_state(findings, FOUND_BROKEN), status = broken ? EXIT_FAILED : EXIT_SUCCESS;
    if (!json)
        print_findings(findings);
    else if (print_json(json_pack("{s:i, s:O}", "broken", broken, "findings", findings)) != EXIT_SUCCESS)
        status = EXIT_FAILED;
    json_decref(findings);
    if (!finished) exit_at_once(status);
    return status;
}
