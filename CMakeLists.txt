cmake_minimum_required(VERSION 3.25)
project(stela VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "An event store that publishes its events, in order")

include(CMakeDependentOption)
option(STELA_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(STELA_BUILD_CLI "Build the stela program" ${PROJECT_IS_TOP_LEVEL}
  "NOT STELA_BUILD_TESTS" ON)
option(STELA_INSTALL "Install Stela with `cmake --install`" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# So that the static library can go into a user's shared one. Calls within it stay direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 raises these falsely inside std::string and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Libraries.cmake)
include(cmake/Events.cmake)

if(STELA_INSTALL)
  include(cmake/Install.cmake)
  set(unless_used "")
else()
  set(unless_used EXCLUDE_FROM_ALL)
endif()
add_subdirectory(lib ${unless_used})
add_subdirectory(tools/stela-events ${unless_used})

if(STELA_BUILD_CLI)
  add_subdirectory(tools/stela)
endif()

if(STELA_BUILD_TESTS)
  enable_testing()
  # Builds every header that stela_add_events generates, for tools that read the code unbuilt.
  add_custom_target(stela-event-headers)
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()

if(PROJECT_IS_TOP_LEVEL AND STELA_INSTALL AND STELA_BUILD_CLI)
  include(cmake/Debian.cmake)
endif()
