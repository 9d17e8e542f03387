cmake_minimum_required(VERSION 3.20)
project(frames C)

find_package(part 0.1 REQUIRED)
add_executable(frames frames.c)
target_link_libraries(frames PRIVATE part::part)
