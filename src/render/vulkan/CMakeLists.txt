part_need(vulkan libvulkan-dev)
find_program(GLSLANG glslangValidator)
if(NOT GLSLANG)
  message(FATAL_ERROR "glslangValidator is missing: run `make setup`, or install glslang-tools.")
endif()

file(GLOB headers CONFIGURE_DEPENDS shaders/*.h ../shading/*.h ../shading/*.glsl)
foreach(shader paths.rgen nearest.rchit nearest.rmiss blocked.rmiss)
  set(binary ${CMAKE_CURRENT_BINARY_DIR}/${shader}.spv)
  add_custom_command(OUTPUT ${binary} DEPENDS shaders/${shader} ${headers} VERBATIM
    COMMAND ${GLSLANG} --quiet --target-env vulkan1.2 -I${PROJECT_SOURCE_DIR}/src -o ${binary}
            ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${shader})
  list(APPEND binaries ${binary})
endforeach()

part_module(vulkan part_scene PkgConfig::vulkan)
target_sources(part_vulkan PRIVATE ${binaries})
set_source_files_properties(pipeline.c PROPERTIES
  COMPILE_DEFINITIONS "SHADERS=\"${CMAKE_CURRENT_BINARY_DIR}\"" OBJECT_DEPENDS "${binaries}")
