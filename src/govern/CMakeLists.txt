part_module(govern part_broker part_control part_batch part_ration part_progress)

# Built in, so that a run as root reads no file for them and none can go missing.
set(weights ${PROJECT_SOURCE_DIR}/data/weights/built-in.weights)
set_source_files_properties(weights_file.c PROPERTIES
  COMPILE_DEFINITIONS "BUILT_IN_WEIGHTS=\"${weights}\"" OBJECT_DEPENDS ${weights})
set_source_files_properties(hooks.c PROPERTIES COMPILE_DEFINITIONS "HOOK_PLATFORM=\"${CMAKE_SYSTEM_PROCESSOR}\"")
