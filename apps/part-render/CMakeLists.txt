add_executable(part-render main.c progress.c settings.c)
target_link_libraries(part-render PRIVATE part_render part_cli part_formats part_client)
set_target_properties(part-render PROPERTIES BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN")
