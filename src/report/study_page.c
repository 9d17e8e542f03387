#include "report/study_page.h"

#include "report/assets.h"
#include "report/page.h"
#include "report/study_json.h"
#include "report/study_tables.h"
#include "report/study_words.h"

typedef struct {
    FILE *page;
    const study *work;
    bool whole; /* no table has run out of memory */
} page_writer;

static void put_table(page_writer *out, grid table) { out->whole &= grid_put_html(out->page, table); }

static void put_note(page_writer *out, const char *note) {
    fprintf(out->page, "<p class=\"note\">%s</p>\n", note);
}

/* The script draws into the element of this id. */
static void put_chart_place(page_writer *out, const char *id) {
    fprintf(out->page, "<div id=\"%s\"></div>\n", id);
}

static study_view begin_case(page_writer *out, int which) {
    fprintf(out->page, "<h3>%s</h3>\n", STUDY_CASES[which].label);
    return (study_view){out->work, which, ALL_SCENES};
}

static void put_each_case(page_writer *out, grid (*table_of)(study_view)) {
    for (int which = 0; which < CASE_COUNT; which++) put_table(out, table_of(begin_case(out, which)));
}

static void put_headline(FILE *page, study_view view) {
    double energy = study_compare(view, ARM_PART, ARM_LIMITER, METRIC_ENERGY).ratio.mean;
    double power = study_compare(view, ARM_PART, ARM_STATIC, METRIC_POWER).ratio.mean;
    fprintf(
        page,
        "<div><h3>%s</h3><p class=\"headline\"><strong>%.0f%% %s energy</strong> for each frame under "
        "<code>part</code> than under a frame limiter, in simulation, with %.1f%% of frames avoidably late. "
        "It draws %.0f%% %s power at %.1f fps than <code>static</code> does at %.1f.</p></div>\n",
        STUDY_CASES[view.which_case].label, 100 * fabs(1 - energy), energy <= 1 ? "less" : "more",
        100 * study_estimate(view, ARM_PART, METRIC_LATE).mean, 100 * fabs(1 - power),
        power <= 1 ? "less" : "more", study_estimate(view, ARM_PART, METRIC_FPS).mean,
        study_estimate(view, ARM_STATIC, METRIC_FPS).mean);
}

static void put_opening(page_writer *out) {
    const study *work = out->work;
    FILE *page = out->page;
    fputs("<h1>The published experiment, rerun in simulation</h1>\n", page);
    page_put_banner(page);
    fputs("<noscript>The charts need JavaScript.</noscript>\n<section>\n", page);
    for (int which = 0; which < CASE_COUNT; which++)
        put_headline(page, (study_view){work, which, ALL_SCENES});
    fputs("</section>\n<dl class=\"setup\"><dt>Simulated cards<dd>", page);
    for (int i = 0; i < work->setup.card_count; i++) {
        if (i > 0) fputs(" + ", page);
        page_put_text(page, work->setup.cards[i].name);
    }
    fprintf(page,
            "<dt>Target<dd>%g fps<dt>Scenes<dd>%d, of which the weights trained on %d<dt>Seeds<dd>%d, from "
            "%llu<dt>Weights<dd>",
            work->setup.fps, work->scene_count, study_count_scenes(work, TRAINED_SCENES), work->seed_count,
            (unsigned long long)work->setup.seed);
    page_put_text(page, work->weights_name ? work->weights_name : "built in");
    fputs("</dl>\n", page);
    put_note(
        out,
        "Figures are means over the scenes and seeds, &plusmn; a 95% confidence interval over the seeds. "
        "A seed sets the simulator's noise and where each looping load starts. The scenes and the "
        "card models are fixed, so an interval says nothing of other scenes or of real cards.");
}

static void put_policies(page_writer *out) {
    fputs("<h2>Power and frame rate (simulated)</h2>\n", out->page);
    put_note(out, "&ldquo;Late&rdquo; is avoidably late: over 1.05 frame budgets, though full speed would "
                  "have been in time.");
    put_chart_place(out, "power");
    for (int which = 0; which < CASE_COUNT; which++) {
        study_view view = begin_case(out, which);
        fputs("<p>", out->page);
        describe_case(out->page, view);
        fputs("</p>\n", out->page);
        put_table(out, table_of_policies(view));
    }
    put_note(out, RIVALS_NOTE);
}

static void put_tests(page_writer *out) {
    fputs("<h2>Paired t-tests against <code>part</code> (simulated)</h2>\n", out->page);
    put_note(
        out,
        "Paired by seed, a test asks whether the difference holds on these scenes; paired by scene, whether "
        "it would on others like them. The tests are two-sided, and not corrected for their number. A "
        "dash means that there are too few pairs, or that none differs.");
    put_each_case(out, table_of_tests);
}

static void put_published(page_writer *out) {
    fputs("<h2>Beside the published figures (ours are simulated)</h2>\n<p>", out->page);
    describe_published(out->page);
    fputs(" Its savings grew linearly over four nodes.</p>\n", out->page);
    put_note(
        out,
        "Those watts are too low for an RTX 3090, an RTX 4080 and an RX 7900 XTX together, so ratios are "
        "compared. The publication's PART stands beside <code>paper</code>, which is its method, and "
        "beside <code>part</code> and the oracle. Nodes are <code>part</code> against <code>static</code>.");
    put_table(out, table_of_published(out->work));
}

static void put_stability(page_writer *out) {
    fputs("<h2>Frame-rate stability (simulated)</h2>\n", out->page);
    put_note(out, "The first seed's run; a line leaves the chart above 1.5 times the target. Click a name to "
                  "show or hide it.");
    put_chart_place(out, "stability");
    put_each_case(out, table_of_stability);
    put_note(out,
             "Over one-second windows, the deviation is the frame rate's standard deviation, and a steady "
             "window is within 5% of the target. The 1% low is the rate of the 99th-percentile interval "
             "between frames.");
}

static void put_forecasts(page_writer *out) {
    fprintf(out->page, "<h2>Forecast error, in blocks of %d frames</h2>\n<p>", STUDY_BLOCK_FRAMES);
    describe_forecast(out->page, out->work);
    fputs("</p>\n", out->page);
    put_note(out, "Mean absolute percentage error on each load as it was recorded; accuracy is 100% less "
                  "that. The naive "
                  "averages are exponential, each with the weight that is best in hindsight. The bound is "
                  "the GRU's upper quantile.");
    put_chart_place(out, "forecast");
    put_table(out, table_of_forecasts(out->work));
}

static void put_nodes(page_writer *out) {
    fputs("<h2>Savings on several nodes (simulated)</h2>\n", out->page);
    put_note(out, "Each node has these cards, its own governor and on average as much work as one alone. A "
                  "frame ends when the "
                  "last node does. The network is not simulated.");
    put_chart_place(out, "nodes");
    put_each_case(out, table_of_nodes);
}

static void put_ablation_table(page_writer *out, study_view view) {
    fputs("<p>", out->page);
    describe_learning(out->page, view);
    fputs("</p>\n", out->page);
    put_table(out, table_of_ablation(view));
}

static void put_ablation(page_writer *out) {
    int unseen = study_count_scenes(out->work, UNSEEN_SCENES), all = out->work->scene_count;
    fputs("<h2>Ablation (simulated)</h2>\n", out->page);
    put_note(
        out,
        "Each variant changes the full method as it says; nothing is retrained. Energy can be bought with "
        "late frames, so a variant is better only if it lies below and to the left. Click a name to hide "
        "it.");
    put_chart_place(out, "ablation");
    for (int which = 0; which < CASE_COUNT; which++) put_ablation_table(out, begin_case(out, which));
    for (int which = 0; unseen > 0 && unseen < all && which < CASE_COUNT; which++) {
        fprintf(out->page, "<h3>%s, without the scenes that the weights trained on</h3>\n",
                STUDY_CASES[which].label);
        put_ablation_table(out, (study_view){out->work, which, UNSEEN_SCENES});
    }
}

static void put_scene_details(page_writer *out, int scene) {
    fputs("<details><summary>", out->page);
    page_put_text(out->page, out->work->scenes[scene].name);
    fputs(" in full (simulated)</summary>\n", out->page);
    for (int which = 0; which < CASE_COUNT; which++) {
        study_view view = begin_case(out, which);
        view.scene = scene;
        put_table(out, table_of_policies(view));
        put_table(out, table_of_tests(view));
        put_table(out, table_of_ablation(view));
    }
    fputs("</details>\n", out->page);
}

static void put_scenes(page_writer *out) {
    fputs("<h2>By scene (simulated)</h2>\n", out->page);
    put_note(out, "Demand is the load's mean as a part of all the cards' full speed at the target.");
    put_table(out, table_of_scenes(out->work));
    put_note(out, "Below, joules for each frame, and avoidably late frames.");
    put_each_case(out, table_by_scene);
    for (int scene = 0; scene < out->work->scene_count; scene++) put_scene_details(out, scene);
}

static bool put_body(FILE *page, const void *context, part_error *error) {
    page_writer out = {page, context, true};
    fprintf(page, "<style>\n%s</style>\n", report_study_style);
    put_opening(&out);
    put_policies(&out);
    put_published(&out);
    put_tests(&out);
    put_stability(&out);
    put_forecasts(&out);
    put_nodes(&out);
    put_ablation(&out);
    put_scenes(&out);
    return (out.whole || FAIL_MEMORY(error)) &&
           page_put_scripts(page, study_to_chart_json(out.work), report_study_charts, error);
}

bool study_page_write(const char *path, const study *work, part_error *error) {
    return page_write(path, "PART: the experiment, simulated", put_body, work, error);
}
