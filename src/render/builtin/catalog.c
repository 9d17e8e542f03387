#include "render/builtin/catalog.h"

#include "render/builtin/scenes.h"

const catalog_entry CATALOG[] = {
    {"box", "a small room under one lamp, with a mirror and a glass ball", box_build},
    {"turntable", "twelve materials in a studio, through a lens", turntable_build},
    {"market", "a wet street at night, under thousands of bulbs", market_build},
    {"courtyard", "sunlit arcades around a pool, with ornaments of glass and metal", courtyard_build},
    {"gallery", "a vaulted hall with stained glass, mirrors, chandeliers and spots", gallery_build},
    {"forest", "a mountain valley with a lake and thousands of trees", forest_build},
    {NULL, NULL, NULL},
};
