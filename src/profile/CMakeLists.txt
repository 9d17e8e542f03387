part_module(profile part_formats)

# The profiles are looked up relative to the executables.
file(GLOB cards CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/cards/*.json)
foreach(card ${cards})
  get_filename_component(name ${card} NAME)
  configure_file(${card} ${PROJECT_BINARY_DIR}/share/part/cards/${name} COPYONLY)
endforeach()
