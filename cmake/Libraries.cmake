# stela_add_component(NAME SOURCES FILE... [USES COMPONENT...] [MODULES MODULE...])
#
# Adds the library stela::NAME beside the core. It is left out unless pkg-config finds each MODULE;
# they become the target PkgConfig::stela_NAME.
function(stela_add_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;MODULES")
  set(client "")
  if(arg_MODULES)
    pkg_check_modules(stela_${name} QUIET IMPORTED_TARGET GLOBAL ${arg_MODULES})
    if(NOT stela_${name}_FOUND)
      list(JOIN arg_MODULES ", " modules)
      message(STATUS "stela::${name} is left out, since it needs ${modules}")
      return()
    endif()
    set(client PkgConfig::stela_${name})
  endif()
  list(TRANSFORM arg_USES PREPEND stela:: OUTPUT_VARIABLE used)
  stela_add_library(stela_${name} ${name} ${arg_SOURCES})
  target_link_libraries(stela_${name} PUBLIC stela ${used}
    PRIVATE $<BUILD_INTERFACE:stela_internals> ${client})
  if(STELA_INSTALL)
    stela_install_library(stela_${name} USES stela ${arg_USES} MODULES ${arg_MODULES})
  endif()
endfunction()

# What the core and the components have in common.
function(stela_add_library target name)
  add_library(${target} ${ARGN})
  add_library(stela::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    DEFINE_SYMBOL "") # so static and shared builds compile alike, and share a compiler cache
endfunction()
