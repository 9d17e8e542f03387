# The hooks lie in hooks/PLATFORM beside the executable, where PLATFORM is what ld.so puts for $PLATFORM.
set(hooks ${PROJECT_BINARY_DIR}/hooks)

# Some versions of glibc name a platform after the processor's generation.
function(part_platform platform)
  file(MAKE_DIRECTORY ${hooks}/${platform})
  foreach(alias ${ARGN})
    file(CREATE_LINK ${platform} ${hooks}/${alias} SYMBOLIC)
  endforeach()
endfunction()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  part_platform(x86_64 haswell xeon_phi)
  part_platform(i686 i586)
endif()

# part_hook(TARGET FILE_NAME PLATFORM SOURCE...). A hook enters programs that have no sanitizer runtime, and stays
# loaded, so that its place with the governor outlasts a Vulkan instance.
function(part_hook target name platform)
  add_library(${target} MODULE ${ARGN} ${PROJECT_SOURCE_DIR}/src/client/presenter.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${hooks}/${platform})
  target_compile_definitions(${target} PRIVATE _FILE_OFFSET_BITS=64)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all -Wl,--no-undefined -Wl,-z,nodelete)
endfunction()

# The layer needs Vulkan's headers, and nothing else of it.
find_path(VULKAN_HEADERS vulkan/vk_layer.h)
if(VULKAN_HEADERS)
  file(GLOB layer_sources CONFIGURE_DEPENDS vulkan/*.c)
  part_hook(part_vulkan_layer part-vulkan ${CMAKE_SYSTEM_PROCESSOR} ${layer_sources})
  target_include_directories(part_vulkan_layer PRIVATE ${VULKAN_HEADERS})
  configure_file(vulkan/manifest.json ${hooks}/vulkan/implicit_layer.d/part.json COPYONLY)
else()
  message(WARNING "The Vulkan layer is left out: run `make setup`, or install libvulkan-dev.")
endif()

function(part_gl_hook target platform)
  file(GLOB sources CONFIGURE_DEPENDS gl/*.c)
  part_hook(${target} part-gl ${platform} ${sources})
  # Its dlsym must end in a jump, whatever the build type, and it must be able to tell its own functions.
  target_compile_options(${target} PRIVATE -O2 -foptimize-sibling-calls -ftls-model=initial-exec)
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
endfunction()
part_gl_hook(part_gl_hook ${CMAKE_SYSTEM_PROCESSOR})

# With a 32-bit toolchain (gcc-multilib), 32-bit programs get hooks too. It is looked for until it is found.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT PART_32_BITS)
  include(CheckCSourceCompiles)
  unset(PART_32_BITS CACHE)
  set(CMAKE_REQUIRED_FLAGS -m32)
  check_c_source_compiles("#include <errno.h>\nint main(void) { return errno; }" PART_32_BITS)
  unset(CMAKE_REQUIRED_FLAGS)
endif()

function(part_32_bits target)
  target_compile_options(${target} PRIVATE -m32 -msse2 -mfpmath=sse -mstackrealign)
  target_link_options(${target} PRIVATE -m32)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()
if(PART_32_BITS)
  part_gl_hook(part_gl_hook_32 i686)
  part_32_bits(part_gl_hook_32)
endif()
if(PART_32_BITS AND VULKAN_HEADERS)
  part_hook(part_vulkan_layer_32 part-vulkan i686 ${layer_sources})
  target_include_directories(part_vulkan_layer_32 PRIVATE ${VULKAN_HEADERS})
  part_32_bits(part_vulkan_layer_32)
endif()
