cmake_minimum_required(VERSION 3.20)
project(part VERSION 0.1.0 LANGUAGES C)

option(PART_RENDERER "Build part-render, which needs Embree" ON)
option(PART_TESTS "Build the tests and benchmarks, which need cmocka and Python" OFF)
option(PART_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE PART_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Werror
                    -fstack-protector-strong)
if(PART_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(include src)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

function(part_need name package)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${name})
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "${name} is missing: run `make setup`, or install ${package}.")
  endif()
endfunction()
part_need(jansson libjansson-dev)
part_need(cminpack libcminpack-dev)

# A static library made of every C file in the current folder.
function(part_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(part_${name} STATIC ${sources})
  target_link_libraries(part_${name} PUBLIC ${ARGN})
endfunction()

add_subdirectory(src/base)
add_subdirectory(src/client)
add_subdirectory(apps/common)
if(PART_RENDERER AND EXISTS ${PROJECT_SOURCE_DIR}/src/render/CMakeLists.txt)
  add_subdirectory(src/render)
  add_subdirectory(apps/part-render)
endif()
