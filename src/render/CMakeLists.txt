find_library(EMBREE_LIBRARY embree3)
if(NOT EMBREE_LIBRARY)
  message(FATAL_ERROR "Embree 3 is missing: run `make setup`, install libembree-dev, "
                      "or configure with -DPART_RENDERER=OFF.")
endif()
part_need(stb libstb-dev)
part_module(render part_base PkgConfig::stb Threads::Threads ${EMBREE_LIBRARY})
# Nothing here reads errno after a maths call, and without it a square root is one instruction.
target_compile_options(part_render PRIVATE -fno-math-errno)
