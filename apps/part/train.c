#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/text.h"
#include "commands.h"
#include "common/options.h"
#include "govern/weights_file.h"
#include "output.h"
#include "train/checkpoint.h"
#include "train_output.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double CHECKPOINT_EVERY_S = 5;

typedef struct {
    const char *out_path, *from_path;
    char checkpoint_path[PATH_MAX];
    char **loads;
    int load_count, seed, thread_count, trial_episodes;
    double effort;
    bool resume, scratch, json, chosen[NETWORK_COUNT];
} train_request;

static volatile sig_atomic_t stop_signal;

static void note_signal(int number) { stop_signal = number; }

/* The round in hand is finished and saved. A second signal ends the process at once. */
static void handle_stops(void (*handler)(int)) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    for (int i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction before,
            action = {.sa_handler = handler, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
}

static bool choose_networks(const option_list *names, bool *chosen, part_error *error) {
    for (network_kind network = 0; network < NETWORK_COUNT; network++) chosen[network] = names->count == 0;
    for (int i = 0; i < names->count; i++) {
        network_kind network = 0;
        while (network < NETWORK_COUNT && strcmp(names->items[i], network_name(network)) != 0) network++;
        if (network == NETWORK_COUNT)
            return FAIL(error, ERROR_INVALID, "--only takes forecaster, margin or paper, not '%s'",
                        names->items[i]);
        chosen[network] = true;
    }
    return true;
}

static bool check_paths(train_request *request, part_error *error) {
    if (!request->out_path) return FAIL(error, ERROR_INVALID, "give --out FILE; see `part train --help`");
    if (!TEXT_FORMAT(request->checkpoint_path, "%s.checkpoint", request->out_path))
        return FAIL(error, ERROR_INVALID, "the path given to --out is too long");
    if (!weights_may_replace(request->out_path))
        return FAIL(error, ERROR_INVALID,
                    "--out would overwrite %s, which is not a weight file; give it another name",
                    request->out_path);
    bool unfinished = access(request->checkpoint_path, F_OK) == 0;
    if (unfinished && !request->resume)
        return FAIL(error, ERROR_INVALID,
                    "%s holds an unfinished run; add --resume, or delete it to start anew",
                    request->checkpoint_path);
    if (!unfinished && request->resume)
        return FAIL(error, ERROR_MISSING, "there is no %s to resume from; leave out --resume",
                    request->checkpoint_path);
    return file_check_writable(request->out_path, error) &&
           file_check_writable(request->checkpoint_path, error);
}

static bool parse(int argc, char **argv, train_request *request, part_error *error) {
    option_list only = {0};
    const option_spec options[] = {
        {"out", "FILE", "the weight file to write; FILE.checkpoint is kept meanwhile",
         .text = &request->out_path},
        {"resume", NULL, "go on from the checkpoint; give the same options as before",
         .flag = &request->resume},
        {"from", "FILE", "fine-tune these weights, not the built-in ones", .text = &request->from_path},
        {"scratch", NULL, "start from random weights even with loads or --from", .flag = &request->scratch},
        {"only", "LIST", "of forecaster, margin and paper; the others stay as they were", .list = &only},
        {"effort", "X", "train X times as long as usual (default: 1)", .number = &request->effort,
         .low = 1e-3, .high = 1000},
        {"seed", "N", "the same seed gives the same weights (default: 1)", .integer = &request->seed,
         .low = 0, .high = INT_MAX},
        {"threads", "N", "it does not change the result (default: one for each processor)",
         .integer = &request->thread_count, .low = 1, .high = PARALLEL_MAX_THREADS},
        {"trial", "N", "judge the result on N unseen episodes, or none (default: 600)",
         .integer = &request->trial_episodes, .low = 0, .high = 1e5},
        {"json", NULL, "print the trial as JSON", .flag = &request->json},
    };
    const command_spec spec = {
        "part train",
        "--out FILE [OPTION]... [LOAD]...",
        "Trains the forecaster and the two learned policies in the simulator. Touches no hardware.\n"
        "With no LOAD it starts from random weights, and takes under 20 minutes on two cores.\n"
        "With loads or traces of your own it fine-tunes the built-in weights, in a tenth of that.\n"
        "Ctrl-C saves a checkpoint.",
        options,
        COUNT_OF(options),
        INT_MAX,
        false};
    int first = options_parse(&spec, argc, argv, error);
    if (first < 0) return false;
    request->loads = argv + first;
    request->load_count = argc - first;
    return choose_networks(&only, request->chosen, error) && check_paths(request, error);
}

static bool run_rounds(const train_request *request, trainer *state, part_error *error) {
    progress_meter meter = progress_begin(state);
    double saved_s = -INFINITY;
    bool going = true;
    handle_stops(note_signal);
    while (going && state->network < NETWORK_COUNT && !stop_signal) {
        train_progress progress;
        going = trainer_step(state, request->thread_count, &progress, error);
        if (going && clock_now_s() - saved_s >= CHECKPOINT_EVERY_S) {
            going = trainer_save(request->checkpoint_path, state, error);
            saved_s = clock_now_s();
        }
        if (going) progress_show(&meter, state, &progress);
    }
    if (state->network < NETWORK_COUNT) progress_break_line();
    return going && trainer_save(request->checkpoint_path, state, error);
}

static bool keep_weights(const train_request *request, const trainer *state, part_error *error) {
    if (!weights_write(request->out_path, state->weights, json_pack("{s:o}", "recipe", trainer_recipe(state)),
                       error))
        return false;
    unlink(request->checkpoint_path);
    notify(&NOTES, "wrote %s, for --weights", request->out_path);
    return true;
}

/* `start` is judged too if it was fine-tuned. */
static int judge(const train_request *request, const trainer *state, const learned_weights *start) {
    int episodes = request->trial_episodes;
    bool tuned = state->plan.fine_tuning;
    trial_result before, after;
    part_error error;
    if (episodes > 0) notify(&NOTES, "judging the weights on unseen episodes; Ctrl-C skips that");
    if (episodes > 0 &&
        !(trial_run(state->corpus, state->weights, episodes, request->thread_count, &after, &error) &&
          (!tuned || trial_run(state->corpus, start, episodes, request->thread_count, &before, &error))))
        return fail_with(&error, EXIT_FAILED);
    if (request->json)
        return print_json(json_pack("{s:o, s:o?, s:o?}", "weights", json_from_text(request->out_path),
                                    "before", episodes > 0 && tuned ? encode_trial(&before) : NULL, "after",
                                    episodes > 0 ? encode_trial(&after) : NULL));
    if (episodes > 0 && tuned) print_trial("The starting weights", &before);
    if (episodes > 0) print_trial("The new weights", &after);
    if (episodes > 0) print_verdict(&after, tuned ? &before : NULL);
    return EXIT_SUCCESS;
}

static int train(const train_request *request, trainer *state, const learned_weights *start) {
    part_error error;
    if (!run_rounds(request, state, &error) || (!stop_signal && !keep_weights(request, state, &error)))
        return fail_with(&error, EXIT_FAILED);
    handle_stops(SIG_DFL);
    if (!stop_signal) return judge(request, state, start);
    if (access(request->checkpoint_path, F_OK) == 0)
        notify(&NOTES, "stopped at %.0f%%; the same command with --resume goes on from %s",
               100 * trainer_fraction_done(state), request->checkpoint_path);
    raise(stop_signal);
    return EXIT_FAILED;
}

int command_train(int argc, char **argv) {
    train_request request = {
        .seed = 1, .effort = 1, .thread_count = parallel_processors(), .trial_episodes = 600};
    part_error error;
    train_corpus corpus = {0};
    trainer state = {0};
    learned_weights *start = NULL;
    bool ready = parse(argc, argv, &request, &error) &&
                 corpus_open(&corpus, request.loads, request.load_count, &error);
    bool fine_tuning = !request.scratch && (request.load_count > 0 || request.from_path);
    train_plan plan = train_plan_make((uint64_t)request.seed, request.effort, fine_tuning, request.chosen);
    bool all_new = !fine_tuning && !memchr(request.chosen, false, sizeof request.chosen);
    ready = ready &&
            (all_new ? (start = weights_create()) || FAIL_MEMORY(&error)
                     : !!(start = weights_read(request.from_path, &error))) &&
            trainer_begin(&state, &plan, &corpus, start, &error) &&
            (!request.resume || trainer_resume(request.checkpoint_path, &state, &error));
    for (size_t i = 0; ready && i < corpus.own.count; i++)
        if (corpus.own.items[i].is_trace)
            notify(&NOTES,
                   "%s is a trace: it gives the load's course, and the noise of single frames is generated",
                   request.loads[i]);
    int status = ready ? train(&request, &state, start) : fail_with(&error, EXIT_BAD_INPUT);
    trainer_free(&state);
    corpus_free(&corpus);
    free(start);
    return status;
}
