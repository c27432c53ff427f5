# What the core links. Whoever links the static library needs these too.
set(core_packages Threads absl FlatBuffers fmt simdjson spdlog)
set(core_targets
  absl::btree absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::strings absl::time
  flatbuffers::flatbuffers_shared # Debian's static one cannot go into a shared library
  fmt::fmt simdjson::simdjson spdlog::spdlog Threads::Threads)
# Those that only pkg-config finds everywhere.
set(core_modules rocksdb libxxhash liblz4)

foreach(package IN LISTS core_packages ITEMS PkgConfig tomlplusplus)
  find_package(${package} REQUIRED)
endforeach()
find_program(STELA_FLATC flatc REQUIRED)
# As for each component, stela::NAME links PkgConfig::stela_NAME.
pkg_check_modules(stela_stela REQUIRED IMPORTED_TARGET ${core_modules})

if(fmt_VERSION VERSION_GREATER_EQUAL 12.2)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE) # keeps fmt::format in <fmt/core.h>
endif()
