part_need(sdl2 libsdl2-dev)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(part-render ${sources})
target_link_libraries(part-render PRIVATE part_render part_builtin part_load part_cpu part_vulkan part_cli
                      part_formats part_gpu part_client PkgConfig::sdl2)
set_target_properties(part-render PROPERTIES BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN/../lib")
