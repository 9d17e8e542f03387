add_library(part_client SHARED client.c)
set_target_properties(part_client PROPERTIES OUTPUT_NAME part EXPORT_NAME part VERSION ${PROJECT_VERSION} SOVERSION 0)
# Users' programs, which load it, have no sanitizer runtime.
target_compile_options(part_client PRIVATE -fno-sanitize=all)
target_link_options(part_client PRIVATE -fno-sanitize=all -Wl,--no-undefined)
