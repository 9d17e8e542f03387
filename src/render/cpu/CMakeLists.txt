# Embree 4 is preferred; -DEMBREE_ROOT=PREFIX names one outside the system's folders.
find_library(EMBREE_LIBRARY NAMES embree4 embree3 HINTS ${EMBREE_ROOT}/lib)
string(REGEX MATCH "embree([34])[^/]*$" embree_name "${EMBREE_LIBRARY}")
set(embree_major ${CMAKE_MATCH_1})
find_path(EMBREE_INCLUDE embree${embree_major}/rtcore.h HINTS ${EMBREE_ROOT}/include)
if(NOT EMBREE_LIBRARY OR NOT EMBREE_INCLUDE)
  message(FATAL_ERROR "Embree 3 or 4 is missing: run `make setup`, install libembree-dev, "
                      "or configure with -DPART_RENDERER=OFF.")
endif()
include_directories(SYSTEM ${EMBREE_INCLUDE})
add_compile_definitions(EMBREE_MAJOR=${embree_major})
# GCC would otherwise pass the shared code's larger structures through memory.
add_compile_options(-fno-trapping-math $<$<C_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=1024>)
part_module(cpu part_scene ${EMBREE_LIBRARY})
if(EMBREE_ROOT)
  # It may bring a newer C++ library than the system's, which the other libraries must then share.
  target_link_options(part_cpu INTERFACE LINKER:-rpath-link,${EMBREE_ROOT}/lib LINKER:--disable-new-dtags)
endif()

# The kernel is built once more for processors with AVX2, and chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_library(part_cpu_avx2 OBJECT kernel.c)
  target_compile_options(part_cpu_avx2 PRIVATE -mavx2 -mfma -mbmi -mbmi2 -ffp-contract=fast)
  target_compile_definitions(part_cpu_avx2 PRIVATE KERNEL_NAME=kernel_draw_avx2)
  target_sources(part_cpu PRIVATE $<TARGET_OBJECTS:part_cpu_avx2>)
endif()
