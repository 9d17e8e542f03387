add_executable(part-fit part_fit.c fit.c fit_report.c sweep.c)
target_link_libraries(part-fit PRIVATE part_cli part_profile PkgConfig::cminpack)
