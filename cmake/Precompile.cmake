# Precompiles the headers that most files include, which makes a build with a sanitizer several
# times quicker. Other builds do without, so that they notice a missing include.
function(stela_precompile)
  set(common <algorithm> <chrono> <condition_variable> <filesystem> <functional> <future> <map>
    <memory> <mutex> <ranges> <stop_token> <string> <thread> <variant> <vector> <fmt/format.h>
    <absl/container/flat_hash_map.h> <flatbuffers/flatbuffers.h>)
  target_precompile_headers(stela PRIVATE ${common})
  target_precompile_headers(stela_test_support PRIVATE ${common} <catch2/catch.hpp>)
  get_directory_property(targets DIRECTORY ${PROJECT_SOURCE_DIR}/tests BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^test-[a-z]+$")
  # Otherwise a library and a program get different flags, and cannot share a precompiled header.
  set_target_properties(stela_test_support ${targets} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  foreach(target IN LISTS targets)
    target_precompile_headers(${target} REUSE_FROM stela_test_support)
  endforeach()
endfunction()

cmake_language(DEFER CALL stela_precompile)
