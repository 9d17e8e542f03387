/* `part top` on a terminal, through curses. */
#ifndef PART_APPS_TOP_SCREEN_H
#define PART_APPS_TOP_SCREEN_H

#include "top_feed.h"

/* Draws until the user quits or the view holds a refusal, and then gives the terminal back.
 * ERROR_UNSUPPORTED, with nothing drawn, on a terminal that cannot show it. */
bool top_screen_run(top_view *view, double interval_s, bool unicode, part_error *error);

#endif
