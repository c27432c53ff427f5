find_package(benchmark REQUIRED)
find_package(SQLite3 REQUIRED)

stela_add_events(bench-events bank/bank.fbs workloads/typed.fbs)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/bench/(brokers|message_db)/")
add_executable(stela-bench ${sources})
target_include_directories(stela-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stela-bench PRIVATE
  stela::stela bench-events benchmark::benchmark fmt::fmt SQLite::SQLite3 Threads::Threads
  stela_brokers stela_internals stela_test_servers)

# Each brokers/NAME.cpp defines NAME_broker(), and counts if stela::NAME was built.
file(GLOB broker_files CONFIGURE_DEPENDS brokers/*.cpp)
set(broker_kinds)
foreach(file IN LISTS broker_files)
  cmake_path(GET file STEM name)
  if(TARGET stela::${name})
    target_sources(stela-bench PRIVATE ${file})
    string(APPEND broker_kinds "${name}_broker(),")
  endif()
endforeach()
set_property(SOURCE workloads/brokers.cpp
  PROPERTY COMPILE_DEFINITIONS "STELA_BROKER_KINDS=${broker_kinds}")

find_package(PostgreSQL QUIET)
if(PostgreSQL_FOUND)
  file(GLOB message_db_files CONFIGURE_DEPENDS message_db/*.cpp)
  target_sources(stela-bench PRIVATE ${message_db_files})
  target_link_libraries(stela-bench PRIVATE PostgreSQL::PostgreSQL)
  set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS STELA_WITH_LIBPQ)
endif()

find_program(SQLITE_SHELL sqlite3)
if(NOT SQLITE_SHELL OR NOT TARGET stela-cli)
  set(without_programs "--benchmark_filter=-^(import|read_json|commands)/")
endif()

# Every workload checks what it stored and read, so a tiny run is a test. Times play no part.
add_test(NAME "bench: every workload runs" COMMAND stela-bench --scale=0.002 ${without_programs})
