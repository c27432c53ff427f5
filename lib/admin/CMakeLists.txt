file(GLOB_RECURSE page CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} -D FOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -D OUTPUT=page_files.cpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page} embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
stela_add_component(admin SOURCES ${sources} ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
  MODULES libmicrohttpd)
