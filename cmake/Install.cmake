# The install components are "runtime", for running programs, and "development".
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stela)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)

# Installed files name each other by relative paths, so the prefix can move.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
  OUTPUT_VARIABLE bin_to_lib)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE lib_to_include)
if(BUILD_SHARED_LIBS)
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib} $ORIGIN)
endif()

# stela_install_library(TARGET [USES COMPONENT...] [MODULES MODULE...] [ALSO_REQUIRES MODULE...])
#
# Installs a library with its files for find_package and pkg-config. It links the MODULES through
# pkg-config, and those of ALSO_REQUIRES through CMake packages.
function(stela_install_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;MODULES;ALSO_REQUIRES")
  get_target_property(name ${target} EXPORT_NAME)
  install(TARGETS ${target} EXPORT ${name}-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
    LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)
  install(EXPORT ${name}-targets NAMESPACE stela:: DESTINATION ${package_folder})

  # A shared library brings along what it links.
  if(BUILD_SHARED_LIBS)
    set(arg_MODULES "")
    set(arg_ALSO_REQUIRES "")
  endif()
  set(templates ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/package)
  configure_file(${templates}/needs.cmake.in ${name}-needs.cmake @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}-needs.cmake DESTINATION ${package_folder})

  string(REPLACE _ - module ${target})
  list(TRANSFORM arg_USES PREPEND stela- OUTPUT_VARIABLE requires)
  list(TRANSFORM requires REPLACE stela-stela stela)
  string(JOIN " " requires ${requires} ${arg_MODULES} ${arg_ALSO_REQUIRES})
  configure_file(${templates}/module.pc.in ${module}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc DESTINATION ${pkgconfig_folder})
endfunction()

set(linked_packages ${core_packages} PkgConfig)
if(BUILD_SHARED_LIBS)
  set(linked_packages FlatBuffers) # for typed events
endif()
configure_file(cmake/package/stela-config.cmake.in package/stela-config.cmake @ONLY)
write_basic_package_version_file(package/stela-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
install(FILES cmake/Events.cmake DESTINATION ${package_folder})
install(DIRECTORY include/stela TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT runtime)
