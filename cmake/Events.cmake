# stela_add_events(NAME FILE.fbs... [INCLUDE_DIRECTORIES FOLDER...])
#
# Adds the library NAME, which gives those who link it Stela and, for each FILE.fbs, the header
# "FILE_events.hpp". List the files that they include too.
function(stela_add_events name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" INCLUDE_DIRECTORIES)
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "stela_add_events(${name}) needs at least one .fbs file")
  endif()
  find_program(STELA_FLATC flatc REQUIRED)
  set(files "")
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files ${file})
  endforeach()
  set(includes "")
  set(include_flags "")
  foreach(include IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH include NORMALIZE)
    list(APPEND includes ${include})
    list(APPEND include_flags -I ${include})
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.generated)
  set(headers "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM LAST_ONLY stem)
    add_custom_command(
      OUTPUT ${folder}/${stem}_generated.h
      COMMAND ${STELA_FLATC} --cpp --cpp-std c++17 ${include_flags} -o ${folder} ${file}
      DEPENDS ${files}
      VERBATIM)
    add_custom_command(
      OUTPUT ${folder}/${stem}_events.hpp
      COMMAND stela::stela-events ${file} ${folder}/${stem}_events.hpp ${includes}
      DEPENDS stela::stela-events ${folder}/${stem}_generated.h ${files}
      VERBATIM)
    list(APPEND headers ${folder}/${stem}_events.hpp)
  endforeach()

  add_library(${name} INTERFACE ${headers})
  target_include_directories(${name} SYSTEM INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE stela::typed)
  if(TARGET stela-event-headers)
    add_dependencies(stela-event-headers ${name})
  endif()
endfunction()
