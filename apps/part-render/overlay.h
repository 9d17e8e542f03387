/* Text drawn over the picture in the window. */
#ifndef PART_APPS_RENDER_OVERLAY_H
#define PART_APPS_RENDER_OVERLAY_H

#include <SDL.h>

/* Draws lines of printable ASCII on a dark panel at the left edge, and returns the panel's bottom. A tab
 * begins a second column. Sizes are in dots of the font, which grow with the window. */
int overlay_draw(SDL_Renderer *renderer, int top_dots, const char *text);

#endif
