/* A controller that is put aside for some seconds must carry on where it left off. */
#include "card_pair.h"
#include "check.h"

#include "control/recess.h"

TEST(work_goes_back_to_the_cheaper_card_at_once) {
    card_pair pair = pair_create(0, 100, 400);
    for (int step = 0; step < 150; step++) pair_govern(&pair);
    assert_near(pair.decision.share[0], 1, 0.01);
    assert_near(pair.decision.flat_out_share[0], 0.5, 0.01);

    controller_recess recess = controller_begin_recess(pair.control, &pair.decision, pair.now_s);
    for (int step = 0; step < 100; step++) {
        pair_play(&pair, pair.decision.flat_out_share);
        controller_keep_recess(pair.control, &recess, pair.now_s);
    }
    pair_govern(&pair);
    assert_near(pair.decision.share[0], 1, 0.01);
    controller_destroy(pair.control);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(work_goes_back_to_the_cheaper_card_at_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
