set(PART_LIBDIR lib CACHE STRING "Where libpart goes under the prefix")

# Each component is one of the Debian packages. `part` looks for lib/part/hooks and share/part from its own
# folder, so those places are fixed.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME part)
install(TARGETS part partd part-fit DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/hooks DESTINATION lib/part)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/part DESTINATION share)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/part)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/part)
install(FILES part.sysusers DESTINATION lib/sysusers.d RENAME part.conf)
install(CODE "set(PART_DRAFTS \"${CMAKE_CURRENT_BINARY_DIR}\")")
install(SCRIPT install_service.cmake)
install(FILES completion.zsh DESTINATION share/zsh/vendor-completions RENAME _part)

# A program's manual pages are made from its --help, so that the two cannot disagree.
function(part_document program section component)
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/man/${program})
  add_custom_command(OUTPUT ${pages}/${program}.${section} DEPENDS ${program} manual manual.awk manual-end.roff
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual $<TARGET_FILE:${program}> ${section} ${pages})
  add_custom_target(manual-${program} ALL DEPENDS ${pages}/${program}.${section})
  install(DIRECTORY ${pages}/ DESTINATION share/man/man${section} COMPONENT ${component})
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program} COMPONENT ${component})
endfunction()
part_document(part 1 part)
part_document(part-fit 1 part)
part_document(partd 8 part)

if(TARGET part-render)
  install(TARGETS part-render DESTINATION bin COMPONENT part-render)
  set_target_properties(part-render PROPERTIES INSTALL_RPATH "$ORIGIN/../${PART_LIBDIR}")
  part_document(part-render 1 part-render)
endif()
if(TARGET part-mpi)
  install(TARGETS part-mpi DESTINATION lib/part COMPONENT part-render)
endif()

include(CMakePackageConfigHelpers)
install(TARGETS part_client EXPORT part LIBRARY DESTINATION ${PART_LIBDIR} COMPONENT libpart0 NAMELINK_COMPONENT libpart-dev
        INCLUDES DESTINATION include)
install(EXPORT part NAMESPACE part:: FILE part-config.cmake DESTINATION ${PART_LIBDIR}/cmake/part COMPONENT libpart-dev)
write_basic_package_version_file(part-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH PART_UP /${PART_LIBDIR}/pkgconfig /)
configure_file(libpart.pc.in libpart.pc @ONLY)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libpart-dev)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/part-config-version.cmake DESTINATION ${PART_LIBDIR}/cmake/part)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libpart.pc DESTINATION ${PART_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/include/part.h DESTINATION include)
install(FILES libpart.3 DESTINATION share/man/man3)
