add_executable(partd main.c)
target_link_libraries(partd PRIVATE part_cli part_daemon)
