#include "experiment_summary.h"

#include "report/study_tables.h"
#include "report/study_words.h"

static bool print_case(study_view view) {
    const char *label = STUDY_CASES[view.which_case].label;
    printf("\n== %s: power and frame rate (simulated)\n", label);
    describe_case(stdout, view);
    printf("\n\n");
    bool whole = grid_put_text(stdout, table_of_policies(view));
    printf("%s\n\n== %s: savings on several nodes (simulated, without the network)\n", RIVALS_NOTE, label);
    whole &= grid_put_text(stdout, table_of_nodes(view));
    printf("\n== %s: ablation (simulated)\n", label);
    return grid_put_text(stdout, table_of_ablation(view)) && whole;
}

bool print_study(const study *work, part_error *error) {
    const experiment *setup = &work->setup;
    printf("Simulated: ");
    for (int i = 0; i < setup->card_count; i++) printf("%s%s", i ? " + " : "", setup->cards[i].name);
    printf("\n%g fps target, %d scene%s (the weights trained on %d), %d seed%s\n", setup->fps,
           work->scene_count, work->scene_count == 1 ? "" : "s", study_count_scenes(work, TRAINED_SCENES),
           work->seed_count, work->seed_count == 1 ? "" : "s");
    bool whole = true;
    for (int which = 0; which < CASE_COUNT; which++)
        whole &= print_case((study_view){work, which, ALL_SCENES});
    printf("\n== Forecast error, in blocks of %d frames\n", STUDY_BLOCK_FRAMES);
    describe_forecast(stdout, work);
    printf("\n\n");
    whole &= grid_put_text(stdout, table_of_forecasts(work));
    printf("\n== Beside the published figures\n");
    describe_published(stdout);
    printf("\n\n");
    whole &= grid_put_text(stdout, table_of_published(work));
    printf("\nEvery watt, joule and frame rate of ours is simulated. \"late\" is avoidably late. ± is a 95%% "
           "confidence\ninterval over the seeds, on these scenes alone. p is from t-tests paired by seed and "
           "by scene.\n");
    return whole || FAIL_MEMORY(error);
}
