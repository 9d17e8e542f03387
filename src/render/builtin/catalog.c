#include "render/builtin/catalog.h"

#include "render/builtin/scenes.h"

const catalog_entry CATALOG[] = {
    {"courtyard", "sunlit arcades around a pool, with ornaments of glass and metal", courtyard_build},
    {NULL, NULL, NULL},
};
