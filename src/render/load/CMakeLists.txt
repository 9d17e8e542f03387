part_need(assimp libassimp-dev)
part_module(load part_scene part_formats PkgConfig::assimp PkgConfig::stb ${TINYEXR_LIBRARY})
file(GLOB format_sources CONFIGURE_DEPENDS gltf/*.c lux/*.c obj/*.c)
target_sources(part_load PRIVATE ${format_sources})
