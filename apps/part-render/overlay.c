#include "overlay.h"

#include "base/number.h"
#include "base/text.h"

#include <stb_easy_font.h>

enum { MARGIN_DOTS = 3, LINE_DOTS = 12, LETTER_DOTS = 9, SECOND_COLUMN_DOTS = 112 };
/* The window is always at least this many dots in size, unless it has fewer pixels. */
enum { LEAST_WIDTH_DOTS = 400, LEAST_HEIGHT_DOTS = 240 };
enum { MAX_STROKES = 2048, MAX_PHRASE_BYTES = 128 };

typedef struct {
    float x, y, z;
    uint8_t colour[4];
} font_vertex;

typedef struct {
    SDL_Rect strokes[MAX_STROKES]; /* in pixels */
    int stroke_count;
    int dot_px, right_dots, bottom_dots;
} text_layout;

static SDL_Rect to_pixels(const text_layout *layout, int left, int top, int right, int bottom) {
    int dot_px = layout->dot_px;
    return (SDL_Rect){left * dot_px, top * dot_px, (right - left) * dot_px, (bottom - top) * dot_px};
}

static void add_phrase(text_layout *layout, int left_dots, int top_dots, char *phrase) {
    font_vertex quads[MAX_STROKES / 4][4];
    int count = stb_easy_font_print((float)left_dots, (float)top_dots, phrase, NULL, quads, sizeof quads);
    for (int i = 0; i < count && layout->stroke_count < MAX_STROKES; i++) {
        font_vertex first = quads[i][0], opposite = quads[i][2];
        layout->strokes[layout->stroke_count++] =
            to_pixels(layout, (int)first.x, (int)first.y, (int)opposite.x, (int)opposite.y);
    }
    layout->right_dots = SDL_max(layout->right_dots, left_dots + stb_easy_font_width(phrase));
    layout->bottom_dots = top_dots + LETTER_DOTS;
}

static void add_text(text_layout *layout, int left_dots, int top_dots, const char *text) {
    for (int indent_dots = 0; *text; text++) {
        char phrase[MAX_PHRASE_BYTES];
        size_t size = strcspn(text, "\t\n");
        TEXT_FORMAT(phrase, "%.*s", (int)size, text);
        add_phrase(layout, left_dots + indent_dots, top_dots, phrase);
        text += size;
        if (!*text) break;
        indent_dots = *text == '\t' ? SECOND_COLUMN_DOTS : 0;
        if (*text == '\n') top_dots += LINE_DOTS;
    }
}

int overlay_draw(SDL_Renderer *renderer, int top_dots, const char *text) {
    int width_px = 0, height_px = 0;
    SDL_GetRendererOutputSize(renderer, &width_px, &height_px);
    text_layout layout = {
        .dot_px = clamp_int(SDL_min(width_px / LEAST_WIDTH_DOTS, height_px / LEAST_HEIGHT_DOTS), 1, 4)};
    add_text(&layout, 2 * MARGIN_DOTS, top_dots + 2 * MARGIN_DOTS, text);
    int bottom_dots = layout.bottom_dots + MARGIN_DOTS;
    SDL_Rect panel =
        to_pixels(&layout, MARGIN_DOTS, top_dots + MARGIN_DOTS, layout.right_dots + MARGIN_DOTS, bottom_dots);
    SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND);
    SDL_SetRenderDrawColor(renderer, 0, 0, 0, 170);
    SDL_RenderFillRect(renderer, &panel);
    SDL_SetRenderDrawColor(renderer, 255, 255, 255, SDL_ALPHA_OPAQUE);
    SDL_RenderFillRects(renderer, layout.strokes, layout.stroke_count);
    return bottom_dots;
}
