add_executable(bench-calls calls.c)
target_link_libraries(bench-calls PRIVATE part_client)
add_executable(bench-decide decide.c)
target_link_libraries(bench-decide PRIVATE part_sim)
# Times the real controller inside a real simulated run.
target_link_options(bench-decide PRIVATE -Wl,--wrap=controller_decide)
