pkg_check_modules(microhttpd IMPORTED_TARGET GLOBAL libmicrohttpd)
if(NOT microhttpd_FOUND)
  message(STATUS "stela::admin is left out, since it needs libmicrohttpd")
  return()
endif()

file(GLOB_RECURSE page CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} -D FOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -D OUTPUT=page_files.cpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page} embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(stela_admin ${sources} ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
add_library(stela::admin ALIAS stela_admin)
target_link_libraries(stela_admin PUBLIC stela PRIVATE stela_internals PkgConfig::microhttpd)
