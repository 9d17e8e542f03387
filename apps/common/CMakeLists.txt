part_module(cli part_base)
target_include_directories(part_cli PUBLIC ..)
