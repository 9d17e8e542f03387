#include "top_screen.h"

#include "base/clock.h"
#include "top_draw.h"

#include <curses.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double REDRAW_S = 0.25;
enum { ESCAPE_WAIT_MS = 50, CONTROL_L = 12, OWN_COLOUR = -1 };

static const struct {
    short colour;
    attr_t attribute;
} LOOKS[INKS] = {[INK_PLAIN] = {OWN_COLOUR, A_NORMAL},  [INK_FAINT] = {OWN_COLOUR, A_DIM},
                 [INK_STRONG] = {OWN_COLOUR, A_BOLD},   [INK_HEADING] = {OWN_COLOUR, A_REVERSE},
                 [INK_GOOD] = {COLOR_GREEN, A_NORMAL},  [INK_WARNING] = {COLOR_YELLOW, A_BOLD},
                 [INK_BAD] = {COLOR_RED, A_BOLD},       [INK_POWER] = {COLOR_YELLOW, A_NORMAL},
                 [INK_LOAD] = {COLOR_GREEN, A_NORMAL},  [INK_CLOCK] = {COLOR_CYAN, A_NORMAL},
                 [INK_HEAT] = {COLOR_MAGENTA, A_NORMAL}};

static bool coloured;
static volatile sig_atomic_t told_to_end;

static void note_signal(int number) { told_to_end = number; }

/* Curses itself looks after Ctrl-Z and resizing. */
static void catch_ending_signals(void) {
    static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (int i = 0; i < COUNT_OF(ENDING); i++)
        sigaction(ENDING[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
}

static void show_line(const top_page *page) {
    move(page->row, 0);
    for (int i = 0; i < page->length; i++) {
        page_ink ink = page->inks[i];
        bool has_colour = coloured && LOOKS[ink].colour != OWN_COLOUR;
        attr_set(LOOKS[ink].attribute, has_colour ? (short)ink : 0, NULL);
        addnwstr(&page->characters[i], 1);
    }
}

static SCREEN *open_screen(part_error *error) {
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen || !tigetstr("cup")) {
        if (screen) endwin();
        if (screen) delscreen(screen);
        const char *name = getenv("TERM");
        error_set(error, ERROR_UNSUPPORTED, "a live view cannot be drawn on TERM=%s", name ? name : "");
        return NULL;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    const char *no_colour = getenv("NO_COLOR");
    coloured =
        !(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int ink = 1; ink < INKS && coloured; ink++) init_pair((short)ink, LOOKS[ink].colour, OWN_COLOUR);
    return screen;
}

/* False to quit. */
static bool obey(int key, top_scroll *scroll) {
    if (key == KEY_UP || key == 'k') scroll->first--;
    if (key == KEY_DOWN || key == 'j') scroll->first++;
    if (key == KEY_PPAGE) scroll->first -= scroll->shown;
    if (key == KEY_NPAGE || key == ' ') scroll->first += scroll->shown;
    if (key == KEY_HOME || key == 'g') scroll->first = 0;
    if (key == KEY_END || key == 'G') scroll->first = SHRT_MAX;
    if (key == CONTROL_L || key == KEY_RESIZE) clearok(curscr, TRUE);
    return key != 'q' && key != 'Q';
}

/* False to quit. Input that is no terminal is not waited on, since it may always be ready. */
static bool take_keys(top_scroll *scroll, double deadline_s) {
    struct pollfd ends[] = {{STDOUT_FILENO, 0, 0}, {isatty(STDIN_FILENO) ? STDIN_FILENO : -1, POLLIN, 0}};
    struct timespec wait = clock_timespec(clamp(deadline_s - clock_now_s(), 0, REDRAW_S));
    ppoll(ends, 2, &wait, NULL);
    if (told_to_end || ((ends[0].revents | ends[1].revents) & ~POLLIN)) return false;
    for (int key; ends[1].fd >= 0 && (key = getch()) != ERR;)
        if (!obey(key, scroll)) return false;
    return true;
}

bool top_screen_run(top_view *view, double interval_s, bool unicode, part_error *error) {
    top_history *history = calloc(1, sizeof *history);
    if (!history) return FAIL_MEMORY(error);
    catch_ending_signals();
    SCREEN *screen = open_screen(error);
    if (!screen) {
        free(history);
        return false;
    }
    const char *terminal = getenv("TERM"); /* the fonts of Linux's console lack the bars */
    unicode &= !terminal || strcmp(terminal, "linux") != 0;
    top_scroll scroll = {0};
    double record_s = clock_now_s();
    do {
        top_feed_look(view);
        if (clock_now_s() >= record_s) {
            history_record(history, view);
            record_s = fmax(record_s + interval_s, clock_now_s() + interval_s / 2);
        }
        top_page page = {.width = clamp_int(COLS, 1, PAGE_MAX_COLUMNS), .height = LINES, unicode, show_line};
        erase();
        draw_page(&page, view, history, &scroll);
        refresh();
    } while (!view->refusal.kind && take_keys(&scroll, record_s));
    endwin();
    delscreen(screen);
    free(history->jobs);
    free(history);
    return true;
}
