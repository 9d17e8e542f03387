#include "bookmark.h"

#include "voice.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cluster/launch/beacon.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The coordinator may be on another machine than the launcher and its folder. */
static bool find_private_path(const char *folder, char path[PATH_MAX]) {
    struct stat status;
    mkdir(folder, 0700);
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           text_format(path, PATH_MAX, "%s/checkpoint", folder);
}

static bool resume(bookmark *mark, const render_stage *stage, part_error *error) {
    const render_settings *settings = stage->settings;
    checkpoint *state = &mark->state;
    part_error cause;
    if (!checkpoint_read(mark->path, state, &cause)) {
        if (cause.kind != ERROR_MISSING) return FAIL(error, cause.kind, "%s", cause.message);
        if (!settings->quiet) voice_say("There is no checkpoint yet; starting from the first frame");
        return true;
    }
    bool has_mean =
        state->mean.width_px == stage->scene.width_px && state->mean.height_px == stage->scene.height_px;
    if (!digest_equals(&state->picture, &stage->picture) || has_mean != settings->accumulate)
        return FAIL(error, ERROR_INVALID,
                    "the checkpoint %s is of another render: the scene's files, or options that shape the "
                    "picture, differ",
                    mark->path);
    if (state->frames_done > settings->frame_count)
        return FAIL(error, ERROR_INVALID, "the checkpoint %s has %d frames already, and --frames asks for %d",
                    mark->path, state->frames_done, settings->frame_count);
    char last[PATH_MAX];
    if (settings->number_mark)
        settings_image_path(settings, settings->first_frame + state->frames_done - 1, last);
    if (settings->number_mark && access(last, F_OK) != 0)
        notify(&WARNINGS, "%s is not there; frames that the checkpoint has are not rendered again", last);
    return true;
}

bool bookmark_open(bookmark *mark, const render_stage *stage, part_error *error) {
    const render_settings *settings = stage->settings;
    const cluster_settings *cluster = &settings->cluster;
    mark->state = (checkpoint){.picture = stage->picture, .metered_gain = 1};
    if (settings->resume || cluster->restart_count > 0) settings_remove_drafts(settings);
    mark->every_s = settings->checkpoint_every_s;
    mark->due_s = clock_now_s() + mark->every_s;
    if (settings->checkpoint)
        TEXT_COPY(mark->path, settings->checkpoint);
    else if (cluster->job_folder && !settings->window)
        mark->is_private = find_private_path(cluster->job_folder, mark->path);
    return !*mark->path || !(settings->resume || cluster->restart_count > 0) || resume(mark, stage, error);
}

/* Beside the launcher it stays, in case word of the job's end is lost. */
static void remove_private(char *path) {
    char mark[PATH_MAX];
    *strrchr(path, '/') = '\0';
    if (TEXT_FORMAT(mark, "%s/" JOB_FOLDER_MARK, path) && access(mark, F_OK) != 0) folder_remove(path);
}

void bookmark_free(bookmark *mark) {
    chore_finish(&mark->writing, NULL);
    if (mark->is_private) remove_private(mark->path);
    free(mark->packed.bytes.items);
    checkpoint_free(&mark->state);
}

static void pack(bookmark *mark) {
    mark->packed.bytes.count = 0;
    mark->packed.failed = false;
    checkpoint_pack(&mark->state, &mark->packed);
}

static bool write_packed(void *context, part_error *error) {
    bookmark *mark = context;
    return checkpoint_write(&mark->packed, mark->path, error);
}

void bookmark_advance(bookmark *mark, frame_painter *painter) {
    if (!*mark->path || clock_now_s() < mark->due_s || chore_is_running(&mark->writing)) return;
    part_error cause;
    if (is_news(!chore_finish(&mark->writing, &cause), &mark->told_failure))
        notify(&WARNINGS, "%s; rendering goes on, and the checkpoint is tried again", cause.message);
    if (painter->remember) painter->remember(painter, &mark->state);
    pack(mark);
    chore_start(&mark->writing, (chore_job){write_packed, mark});
    mark->due_s = clock_now_s() + mark->every_s;
}

bool bookmark_close(bookmark *mark, part_error *error) {
    chore_finish(&mark->writing, NULL);
    if (!*mark->path || mark->is_private || mark->state.frames_done == 0) return true;
    pack(mark);
    return write_packed(mark, error);
}
