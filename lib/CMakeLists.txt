add_library(stela)
add_library(stela::stela ALIAS stela)
target_compile_features(stela PUBLIC cxx_std_20)
target_include_directories(stela PUBLIC ${PROJECT_SOURCE_DIR}/include)

# What the library's own tools and tests need to include headers from lib/.
add_library(stela_internals INTERFACE)
target_include_directories(stela_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(stela_internals SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(stela_internals INTERFACE XXH_INLINE_ALL)
target_link_libraries(stela_internals INTERFACE
  absl::btree absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::strings absl::time
  flatbuffers::flatbuffers fmt::fmt simdjson::simdjson spdlog::spdlog
  PkgConfig::RocksDB PkgConfig::xxHash Threads::Threads)
target_link_libraries(stela PRIVATE stela_internals PkgConfig::LZ4)

# Each schemas/NAME.fbs becomes "schemas/NAME_generated.h".
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.fbs)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  set(folder ${PROJECT_BINARY_DIR}/generated/schemas)
  add_custom_command(
    OUTPUT ${folder}/${name}_generated.h
    COMMAND ${FLATC} --cpp --cpp-std c++17 -o ${folder} ${schema}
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

add_subdirectory(admin)
add_subdirectory(conformance)
add_subdirectory(transports)
