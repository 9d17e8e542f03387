/* Takes the place of the Vulkan devices in `standin-render`, which is otherwise part-render itself. A card
 * "renders" by sleeping for as long as the stand-in machine's would take, and paints each pixel from the
 * frame's key.
 *
 * STANDIN_FRAME_MS is a frame's time on a card of speed 1, and STANDIN_SWING makes frames that much heavier
 * or lighter at random. A card's `render_fault` makes it fail (1) or hang (2). */
#include "base/clock.h"
#include "base/text.h"
#include "machine.h"
#include "render/vulkan/vulkan.h"

#include <stdlib.h>

enum { RAYS_PER_TILE = 10000, FAULT_FAILS = 1, FAULT_HANGS = 2 };

typedef struct {
    render_device device;
    volatile standin_card *card;
    double frame_s, swing;
} sleeping_card;

static double number_in(const char *variable, double otherwise) {
    const char *text = getenv(variable);
    return text ? strtod(text, NULL) : otherwise;
}

bool vulkan_start(vulkan_system *system, const notifier *notes, part_error *error) {
    (void)notes;
    const standin_card *cards = machine_cards();
    for (int i = 0; cards && i < MACHINE_CARDS && cards[i].kind != KIND_NONE; i++) {
        vulkan_card *card = &system->cards[system->count++];
        TEXT_FORMAT(card->name, "Stand-in card %d", i);
        TEXT_FORMAT(card->id, "GPU-%08x-0000-4000-8000-%012llx", i + 1, (unsigned long long)cards[i].serial);
    }
    return cards || FAIL(error, ERROR_MISSING, "there is no stand-in machine");
}

void vulkan_stop(vulkan_system *system) { (void)system; }

static void paint(const tile_batch *batch, uint32_t tile) {
    const frame_data *frame = batch->frame;
    uint32_t across = tiles_along(frame->width_px), left = tile % across * TILE_SIDE_PX,
             top = tile / across * TILE_SIDE_PX;
    for (uint32_t y = top; y < top + TILE_SIDE_PX && y < frame->height_px; y++)
        for (uint32_t x = left; x < left + TILE_SIDE_PX && x < frame->width_px; x++)
            batch->image->pixels[y * frame->width_px + x] = vec3(x, y, frame->key >> 8);
}

static bool draw(render_device *device, const tile_batch *batch, part_error *error) {
    sleeping_card *self = (sleeping_card *)device;
    while (self->card->render_fault == FAULT_HANGS) clock_sleep(0.01);
    if (self->card->render_fault == FAULT_FAILS) return FAIL(error, ERROR_LOST, "it has fallen off the bus");
    const frame_data *frame = batch->frame;
    double load = 1 + self->swing * (frame->key * 0x1p-31 - 1), began_s = clock_now_s();
    double part = (double)batch->tile_count / (tiles_along(frame->width_px) * tiles_along(frame->height_px));
    double seconds = card_work((standin_card *)self->card, self->frame_s * load * part);
    for (int i = 0; i < batch->tile_count; i++) {
        paint(batch, batch->tiles[i]);
        batch->costs[batch->tiles[i]] =
            (tile_cost){(uint64_t)(RAYS_PER_TILE * load), seconds / batch->tile_count};
    }
    clock_sleep_until(began_s + seconds);
    self->card->frames_painted += part;
    return true;
}

static void close_card(render_device *device) { free(device); }

render_device *vulkan_open(vulkan_system *system, int card, const render_scene *scene, part_error *error) {
    (void)scene;
    sleeping_card *self = malloc(sizeof *self);
    if (!self) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *self = (sleeping_card){{.thread_count = 1, .wants_batches = true, .draw = draw, .close = close_card},
                            &machine_cards()[card],
                            1e-3 * number_in("STANDIN_FRAME_MS", 40),
                            number_in("STANDIN_SWING", 0)};
    TEXT_COPY(self->device.id, system->cards[card].id);
    TEXT_COPY(self->device.label, system->cards[card].name);
    return &self->device;
}
