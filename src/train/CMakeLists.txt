part_module(train part_sim)

# The recorded renders are looked up relative to the executables.
file(GLOB loads CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/loads/*.csv)
foreach(load ${loads})
  get_filename_component(name ${load} NAME)
  configure_file(${load} ${PROJECT_BINARY_DIR}/share/part/loads/${name} COPYONLY)
endforeach()
