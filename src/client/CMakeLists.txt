add_library(part_client SHARED client.c)
set_target_properties(part_client PROPERTIES OUTPUT_NAME part SOVERSION 0)
target_link_options(part_client PRIVATE -Wl,--no-undefined)
