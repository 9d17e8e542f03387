#include "sim/oracle.h"

#include <stdlib.h>
#include <string.h>

static const double BLOCK_S = 0.5, LATE_ALLOWANCE = 0.01;
/* Plans are made for each of these duties, which weigh a card's awake cost against its busy cost. */
static const double DUTIES[] = {0.25, 0.6, 0.9};
enum { SPEEDS = 1024, PLAN_COUNT = COUNT_OF(DUTIES) * SPEEDS + 1, PRICE_ROUNDS = 50 };

/* The cheapest way to each speed, on a grid, for one card and for all the cards up to it. */
typedef struct {
    double own_w[SPEEDS + 1], total_w[SPEEDS + 1];
    int step[SPEEDS + 1], own_speed[SPEEDS + 1];
} card_table;

static double above_idle_w(const sim_card *card, int step) {
    return card->steps[step].busy_w - card->profile.idle_w;
}

static void price_card(const sim_card *card, double unit, double duty, card_table *table) {
    double awake = card->profile.awake_fraction;
    table->own_w[0] = 0;
    for (int speed = 1; speed <= SPEEDS; speed++) {
        table->own_w[speed] = INFINITY;
        for (int step = card->step_count - 1; step >= 0 && card->steps[step].speed >= speed * unit; step--) {
            double cost_w = above_idle_w(card, step) *
                            (awake / duty + (1 - awake) * speed * unit / card->steps[step].speed);
            if (cost_w > table->own_w[speed]) continue;
            table->own_w[speed] = cost_w;
            table->step[speed] = step;
        }
    }
}

static void combine(const card_table *before, card_table *table) {
    for (int total = 0; total <= SPEEDS; total++) {
        table->total_w[total] = before ? INFINITY : table->own_w[total];
        table->own_speed[total] = total;
        for (int own = 0; before && own <= total && isfinite(table->own_w[own]); own++) {
            double cost_w = table->own_w[own] + before->total_w[total - own];
            if (cost_w >= table->total_w[total]) continue;
            table->total_w[total] = cost_w;
            table->own_speed[total] = own;
        }
    }
}

static void add_to_plan(oracle_plan *plan, const sim_card *card, int index, int step, double speed) {
    double awake = card->profile.awake_fraction;
    plan->step[index] = step;
    plan->speed += plan->share[index] = speed;
    plan->awake_w += awake * above_idle_w(card, step);
    plan->busy_w += (1 - awake) * above_idle_w(card, step) * speed / card->steps[step].speed;
}

/* Makes the shares fractions, and states the speed at which the busiest card works full time. */
static void finish_plan(oracle_plan *plan, sim_card *const *cards, int card_count) {
    double busiest = 0;
    for (int i = 0; i < card_count; i++)
        busiest = fmax(busiest, plan->share[i] / cards[i]->steps[plan->step[i]].speed);
    for (int i = 0; i < card_count; i++) plan->share[i] /= plan->speed;
    plan->speed /= busiest;
    plan->busy_w /= busiest;
}

static int by_speed(const void *left, const void *right) {
    double a = ((const oracle_plan *)left)->speed, b = ((const oracle_plan *)right)->speed;
    return (a > b) - (a < b);
}

/* Adds a plan for each total speed, in multiples of `unit`. Returns how many. */
static int plan_free_split(sim_card *const *cards, int card_count, double unit, double duty,
                           card_table *tables, oracle_plan *plans) {
    for (int i = 0; i < card_count; i++) {
        price_card(cards[i], unit, duty, &tables[i]);
        combine(i > 0 ? &tables[i - 1] : NULL, &tables[i]);
    }
    int count = 0;
    for (int total = 1; total <= SPEEDS && isfinite(tables[card_count - 1].total_w[total]); total++) {
        oracle_plan *plan = &plans[count++];
        for (int i = card_count - 1, left = total; i >= 0 && left > 0; i--) {
            int own = tables[i].own_speed[left], step = tables[i].step[own];
            double full = own > 0 ? cards[i]->steps[step].speed : 0;
            if (own > 0) add_to_plan(plan, cards[i], i, step, full < (own + 1) * unit ? full : own * unit);
            left -= own;
        }
        finish_plan(plan, cards, card_count);
    }
    return count;
}

/* Likewise, with every card giving the same fraction of its full speed. */
static int plan_fixed_split(sim_card *const *cards, int card_count, double duty, card_table *table,
                            oracle_plan *plans) {
    for (int i = 0; i < card_count; i++) {
        double unit = cards[i]->steps[cards[i]->step_count - 1].speed / SPEEDS;
        price_card(cards[i], unit, duty, table);
        for (int own = 1; own <= SPEEDS; own++)
            add_to_plan(&plans[own - 1], cards[i], i, table->step[own], own * unit);
    }
    for (int i = 0; i < SPEEDS; i++) finish_plan(&plans[i], cards, card_count);
    return SPEEDS;
}

/* Slowest first; the last is every card flat out. Returns how many there are. */
static int make_plans(const experiment *setup, sim_card *const *cards, card_table *tables,
                      oracle_plan *plans) {
    int card_count = setup->card_count, count = 0;
    oracle_plan flat_out = {0};
    for (int i = 0; i < card_count; i++) {
        int top = cards[i]->step_count - 1;
        add_to_plan(&flat_out, cards[i], i, top, cards[i]->steps[top].speed);
    }
    double unit = flat_out.speed / SPEEDS;
    for (int duty = 0; duty < COUNT_OF(DUTIES); duty++)
        count += setup->fixed_split
                     ? plan_fixed_split(cards, card_count, DUTIES[duty], tables, plans + count)
                     : plan_free_split(cards, card_count, unit, DUTIES[duty], tables, plans + count);
    qsort(plans, (size_t)count, sizeof *plans, by_speed);
    finish_plan(&flat_out, cards, card_count);
    plans[count] = flat_out;
    return count + 1;
}

/* For one block, the cheapest plan that leaves exactly so many frames avoidably late. */
typedef struct {
    double energy_j;
    int plan;
} block_option;

static void list_options(double *work, int frames, const oracle_plan *plans, int plan_count, double period_s,
                         block_option *options) {
    sort_ascending(work, (size_t)frames);
    double total = 0, deadline_s = LATE_BUDGETS * period_s;
    int possible = 0;
    for (int i = 0; i < frames; i++) {
        total += work[i];
        possible += work[i] <= plans[plan_count - 1].speed * deadline_s;
    }
    for (int index = 0, on_time = 0; index < plan_count; index++) {
        const oracle_plan *plan = &plans[index];
        double busy_s = total / plan->speed;
        if (busy_s > frames * period_s && index < plan_count - 1) continue;
        while (on_time < possible && work[on_time] <= plan->speed * deadline_s) on_time++;
        double energy_j = plan->awake_w * frames * period_s + plan->busy_w * busy_s;
        if (energy_j < options[possible - on_time].energy_j)
            options[possible - on_time] = (block_option){energy_j, index};
    }
}

static int cheapest_lateness(const block_option *options, int frames, double price_j) {
    int best = 0;
    for (int late = 1; late <= frames; late++)
        if (options[late].energy_j + price_j * late < options[best].energy_j + price_j * best) best = late;
    return best;
}

static int warm_up_blocks(const oracle_schedule *schedule) {
    return (schedule->first_frame + schedule->block_frames - 1) / schedule->block_frames;
}

/* Finds the lowest price of a late frame that keeps within the allowance, and picks plans at that price. */
static void choose_plans(oracle_schedule *schedule, const block_option *options, int blocks,
                         int allowed_late) {
    int frames = schedule->block_frames;
    double low_j = 0, high_j = 1e7;
    for (int round = 0; round < PRICE_ROUNDS; round++) {
        double price_j = (low_j + high_j) / 2;
        int late = 0;
        for (int block = warm_up_blocks(schedule); block < blocks; block++)
            late += cheapest_lateness(options + block * (frames + 1), frames, price_j);
        *(late <= allowed_late ? &high_j : &low_j) = price_j;
    }
    for (int block = 0; block < blocks; block++) {
        const block_option *own = options + block * (frames + 1);
        schedule->plan_of_block[block] = own[cheapest_lateness(own, frames, high_j)].plan;
    }
}

bool oracle_solve(const experiment *setup, sim_card *const *cards, const double *work,
                  oracle_schedule *schedule, part_error *error) {
    int frame_count = setup->load->count, first_frame = experiment_first_counted_frame(setup);
    double fps = setup->fps;
    int frames = (int)fmax(1, floor(BLOCK_S * fps));
    *schedule = (oracle_schedule){.block_frames = frames, .first_frame = first_frame};
    int before = warm_up_blocks(schedule),
        blocks = before + (frame_count - first_frame + frames - 1) / frames;
    schedule->plans = calloc(PLAN_COUNT, sizeof *schedule->plans);
    schedule->plan_of_block = calloc((size_t)blocks, sizeof *schedule->plan_of_block);
    card_table *tables = calloc((size_t)setup->card_count, sizeof *tables);
    block_option *options = calloc((size_t)blocks * (size_t)(frames + 1), sizeof *options);
    double *block_work = calloc((size_t)frames, sizeof *block_work);
    bool solved = schedule->plans && schedule->plan_of_block && tables && options && block_work;
    if (solved) {
        int plan_count = make_plans(setup, cards, tables, schedule->plans);
        for (int block = 0; block < blocks; block++) {
            int start = first_frame + (block - before) * frames, from = clamp_int(start, 0, frame_count);
            int count = clamp_int(start + frames, 0, frame_count) - from;
            block_option *own = options + block * (frames + 1);
            for (int late = 0; late <= frames; late++) own[late].energy_j = INFINITY;
            memcpy(block_work, work + from, (size_t)count * sizeof *work);
            list_options(block_work, count, schedule->plans, plan_count, 1 / fps, own);
        }
        choose_plans(schedule, options, blocks, (int)(LATE_ALLOWANCE * (frame_count - first_frame)));
    }
    free(tables);
    free(options);
    free(block_work);
    if (!solved) oracle_free(schedule);
    return solved || FAIL_MEMORY(error);
}

const oracle_plan *oracle_plan_for(const oracle_schedule *schedule, int frame) {
    int shifted = frame - schedule->first_frame + warm_up_blocks(schedule) * schedule->block_frames;
    return &schedule->plans[schedule->plan_of_block[shifted / schedule->block_frames]];
}

void oracle_free(oracle_schedule *schedule) {
    free(schedule->plans);
    free(schedule->plan_of_block);
    *schedule = (oracle_schedule){0};
}
