part_need(sdl2 libsdl2-dev)
file(GLOB sources CONFIGURE_DEPENDS *.c)
# All but the Vulkan devices, in whose place the tests also link stand-ins.
add_library(part_render_app OBJECT ${sources})
target_link_libraries(part_render_app PUBLIC part_cluster part_builtin part_load part_cpu part_cli part_formats
                      part_gpu part_client PkgConfig::sdl2)
add_executable(part-render)
target_link_libraries(part-render PRIVATE part_render_app part_vulkan)
set_target_properties(part-render PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
if(TARGET part-mpi)
  add_dependencies(part-render part-mpi)
endif()
