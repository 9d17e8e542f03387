#include "../unit/check.h"

#include "base/random.h"
#include "cluster/parcel.h"

#include <stdlib.h>

enum { WIDTH_PX = 70, HEIGHT_PX = 25, PIXELS = WIDTH_PX * HEIGHT_PX }; /* ten tiles, six of them cut */
static const parcel_label LABEL = {7, 0.5, 10, {9, 3, 0, 4, 8, 1, 2, 7, 5, 6}, {11, 12, 1ULL << 40}};
static vec3 sent_pixels[PIXELS], received_pixels[PIXELS];
static render_image sent = {WIDTH_PX, HEIGHT_PX, sent_pixels},
                    received = {WIDTH_PX, HEIGHT_PX, received_pixels};
static parcel_bench bench;

/* Returns the parcel's size. */
static size_t send_and_compare(void) {
    packer packed = {0};
    parcel_label label;
    parcel_pack(&bench, &LABEL, &sent, &packed);
    assert_true(
        parcel_unpack(&bench, &(unpacker){packed.bytes.items, packed.bytes.count, false}, &received, &label));
    assert_int_equal(label.round, LABEL.round);
    assert_memory_equal(label.rays, LABEL.rays, sizeof label.rays);
    for (int i = 0; i < label.count; i++) parcel_place(&bench, &label, i, &received);
    assert_memory_equal(sent_pixels, received_pixels, sizeof sent_pixels);
    free(packed.bytes.items);
    return packed.bytes.count;
}

TEST(every_bit_pattern_arrives) {
    random_stream dice = {1};
    for (int i = 0; i < PIXELS; i++)
        sent_pixels[i] = (vec3)(uvec4){(uint32_t)random_bits(&dice), (uint32_t)random_bits(&dice),
                                       (uint32_t)random_bits(&dice), 0};
    assert_true(send_and_compare() < 12 * PIXELS + 200);
}

TEST(noise_shrinks_and_a_plain_colour_all_but_vanishes) {
    random_stream dice = {1};
    for (int i = 0; i < PIXELS; i++)
        sent_pixels[i] = (vec3){random_uniform(&dice), random_uniform(&dice), random_uniform(&dice), 0};
    assert_true(send_and_compare() < 0.85 * 12 * PIXELS);
    for (int i = 0; i < PIXELS; i++) sent_pixels[i] = (vec3){0.3F, 0.1F, 2.7F, 0};
    assert_true(send_and_compare() < 300);
}

TEST(a_cut_parcel_or_one_for_another_picture_is_refused) {
    packer packed = {0};
    parcel_label label;
    parcel_pack(&bench, &LABEL, &sent, &packed);
    for (size_t size = 0; size < packed.bytes.count; size++)
        assert_false(parcel_unpack(&bench, &(unpacker){packed.bytes.items, size, false}, &received, &label));
    for (int width_px = WIDTH_PX - 20; width_px <= WIDTH_PX + 20; width_px += 40)
        assert_false(parcel_unpack(&bench, &(unpacker){packed.bytes.items, packed.bytes.count, false},
                                   &(render_image){width_px, HEIGHT_PX, NULL}, &label));
    free(packed.bytes.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_bit_pattern_arrives),
                                       cmocka_unit_test(noise_shrinks_and_a_plain_colour_all_but_vanishes),
                                       cmocka_unit_test(a_cut_parcel_or_one_for_another_picture_is_refused)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    parcel_bench_free(&bench);
    return failed;
}
