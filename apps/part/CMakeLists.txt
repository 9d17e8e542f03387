file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(part ${sources})
target_link_libraries(part PRIVATE part_cli part_govern part_tune part_sim part_train part_report PkgConfig::ncursesw)
