find_package(Catch2 REQUIRED)
include(Catch)

set(STELA_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
  "Public event logs; the tests that read them are skipped where this folder is absent")

# The part of the support that needs no test framework, which the benchmarks use too. It stays
# optimised, since the linker may take its copies of the standard templates for the whole program.
file(GLOB servers CONFIGURE_DEPENDS support/files.cpp support/process.cpp support/servers/*.cpp)
add_library(stela_test_servers STATIC ${servers})
target_include_directories(stela_test_servers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stela_test_servers PUBLIC stela PRIVATE stela_internals)

# Optimising Catch2's macros takes far longer than running them.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(REMOVE_ITEM support ${servers})
add_library(stela_test_support STATIC ${support})
target_include_directories(stela_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stela_test_support PUBLIC
  stela stela::conformance stela_internals stela_test_servers Catch2::Catch2)
target_compile_definitions(stela_test_support PRIVATE
  STELA_TEST_DATA="${STELA_TEST_DATA}" STELA_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  STELA_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_include_directories(stela_test_support BEFORE PUBLIC support/catch2_v3)
endif()

stela_add_events(test-bank-events support/bank.fbs)
target_link_libraries(stela_test_support PUBLIC test-bank-events)

# Each other folder becomes one program, test-FOLDER, with the events of its .fbs files.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
if(NOT TARGET orders)
  list(REMOVE_ITEM folders services)
endif()
if(NOT TARGET stela::admin)
  list(REMOVE_ITEM folders admin fuzz lifetimes)
endif()
foreach(part IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/lib/transports/${part} AND NOT TARGET stela::${part})
    continue() # its client library is missing
  endif()
  if(sources AND NOT part STREQUAL "support")
    add_executable(test-${part} ${sources})
    target_link_libraries(test-${part} PRIVATE stela_test_support Catch2::Catch2WithMain)
    if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/lib/transports/${part})
      target_link_libraries(test-${part} PRIVATE stela::${part} PkgConfig::stela_${part})
    endif()
    file(GLOB event_schemas CONFIGURE_DEPENDS ${part}/*.fbs)
    if(event_schemas)
      stela_add_events(test-${part}-events ${event_schemas})
      target_link_libraries(test-${part} PRIVATE test-${part}-events)
    endif()
    if(part STREQUAL "rabbitmq")
      # Its server takes seconds to start, so one process runs all the cases.
      add_test(NAME "${part}: every case" COMMAND test-${part})
    else()
      catch_discover_tests(test-${part} TEST_PREFIX "${part}: "
        PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
    endif()
  endif()
endforeach()

if(TARGET test-admin)
  target_link_libraries(test-admin PRIVATE stela::admin)
  add_dependencies(test-admin stela-cli)
  target_link_libraries(test-lifetimes PRIVATE stela::admin)

  file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/targets/*.cpp)
  add_library(stela_fuzz_targets STATIC ${fuzz_targets})
  target_link_libraries(stela_fuzz_targets PUBLIC
    stela::admin stela::brokers stela_internals stela_test_servers)
  target_link_libraries(test-fuzz PRIVATE stela_fuzz_targets)
  add_dependencies(test-fuzz stela-cli)
  if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(stela-fuzz fuzz/libfuzzer/main.cpp)
    target_link_libraries(stela-fuzz PRIVATE stela_fuzz_targets -fsanitize=fuzzer)
  endif()
endif()

# Its long form plays a million histories, and only one of its files uses Catch2.
file(GLOB actors simulation/*.cpp)
list(FILTER actors EXCLUDE REGEX "_test.cpp$")
set_source_files_properties(${actors} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

target_link_libraries(test-observe PRIVATE stela::brokers)

add_library(stela_c11_threads OBJECT support/tsan/c11_threads.cpp)
if(CMAKE_CXX_FLAGS MATCHES sanitize=thread AND TARGET test-kafka)
  target_link_libraries(test-kafka PRIVATE stela_c11_threads)
  target_link_libraries(test-observe PRIVATE stela_c11_threads)
endif()

# It opens stores by the thousand.
target_compile_options(test-faults PRIVATE $<$<CONFIG:Release>:-O1>)

if(TARGET test-services)
  target_link_libraries(test-services PRIVATE sales-events)
  add_dependencies(test-services orders billing)
endif()

# These build Stela again, which is quick only from the release preset's compiler cache.
if(STELA_INSTALL AND PROJECT_BINARY_DIR STREQUAL ${PROJECT_SOURCE_DIR}/build/release)
  add_subdirectory(packaging)
endif()
