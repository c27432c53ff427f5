stela_add_library(stela stela)
target_compile_features(stela PUBLIC cxx_std_20)
target_include_directories(stela PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# What code that includes <stela/typed.hpp> needs.
add_library(stela_typed INTERFACE)
add_library(stela::typed ALIAS stela_typed)
set_target_properties(stela_typed PROPERTIES EXPORT_NAME typed)
target_link_libraries(stela_typed INTERFACE stela flatbuffers::flatbuffers_shared)

# What the library's own tools and tests need to include headers from lib/.
add_library(stela_internals INTERFACE)
target_include_directories(stela_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(stela_internals SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(stela_internals INTERFACE XXH_INLINE_ALL)
target_link_libraries(stela_internals INTERFACE ${core_targets} PkgConfig::stela_stela)
target_link_libraries(stela PRIVATE
  $<BUILD_INTERFACE:stela_internals> ${core_targets} PkgConfig::stela_stela)

# Each schemas/NAME.fbs becomes "schemas/NAME_generated.h".
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.fbs)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  set(folder ${PROJECT_BINARY_DIR}/generated/schemas)
  add_custom_command(
    OUTPUT ${folder}/${name}_generated.h
    COMMAND ${STELA_FLATC} --cpp --cpp-std c++17 -o ${folder} ${schema}
    DEPENDS ${schema})
  target_sources(stela PRIVATE ${folder}/${name}_generated.h)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE separate_sources admin/*.cpp conformance/*.cpp transports/*.cpp)
list(REMOVE_ITEM sources ${separate_sources})
target_sources(stela PRIVATE ${sources})

# toml++ is used header-only and in one file, so programs need no library for it.
get_target_property(toml_includes tomlplusplus::tomlplusplus INTERFACE_INCLUDE_DIRECTORIES)
list(REMOVE_ITEM toml_includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
set_source_files_properties(operations/config/document.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${toml_includes}")

if(STELA_INSTALL)
  install(TARGETS stela_typed EXPORT stela-targets)
  # absl::time is absl_time to pkg-config, and fmt::fmt is fmt.
  set(modules ${core_targets})
  list(REMOVE_ITEM modules Threads::Threads)
  list(TRANSFORM modules REPLACE absl:: absl_)
  list(TRANSFORM modules REPLACE ".+::|_shared" "")
  stela_install_library(stela MODULES ${core_modules} ALSO_REQUIRES ${modules})
endif()

add_subdirectory(admin)
add_subdirectory(conformance)
add_subdirectory(transports)
