# What `cmake --install` copies, and the Debian package of the same files. The installed tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Sluice)
install(TARGETS Sluice SluiceOptimize EXPORT SluiceTargets LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(EXPORT SluiceTargets NAMESPACE Sluice:: DESTINATION ${package_folder})
write_basic_package_version_file(SluiceConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(cmake/SluiceConfig.cmake.in package/SluiceConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/SluiceConfig.cmake cmake/SluiceCheckCompilers.cmake cmake/SluiceLink.cmake
        ${PROJECT_BINARY_DIR}/SluiceConfigVersion.cmake DESTINATION ${package_folder})

list(TRANSFORM SLUICE_LOAD_FLAGS APPEND "\${plugin}" OUTPUT_VARIABLE plugin_flags)
list(JOIN plugin_flags " " plugin_flags)
foreach(package sluice sluice-lto)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(TARGET SluiceCommand)
  install(TARGETS SluiceCommand RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
  install(TARGETS SluiceHook LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/sluice)
  install(FILES command/sluice.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/sluice)
install(FILES README.md DESTINATION ${doc_folder} OPTIONAL)
install(DIRECTORY docs examples DESTINATION ${doc_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME sluice)
  set(CPACK_PACKAGE_CONTACT "The Sluice maintainers" CACHE STRING "The Maintainer field of the Debian package")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS clang-${SLUICE_LLVM_MAJOR})
  if(TARGET SluiceCommand)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", llvm-${SLUICE_LLVM_MAJOR}, libjansson4, libyaml-0-2, libxxhash0")
  endif()
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "flang-${SLUICE_LLVM_MAJOR}, lld-${SLUICE_LLVM_MAJOR}, libomp-${SLUICE_LLVM_MAJOR}-dev, graphviz")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "An LLVM pass plugin that removes temporary arrays, and fuses, reorders and tiles loops.")
  include(CPack)
endif()
