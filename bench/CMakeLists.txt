find_package(benchmark REQUIRED)
find_package(SQLite3 REQUIRED)

stela_add_events(bench-events workloads/typed.fbs)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(stela-bench ${sources})
target_include_directories(stela-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stela-bench PRIVATE
  stela::stela bench-events benchmark::benchmark fmt::fmt SQLite::SQLite3 Threads::Threads)

find_program(SQLITE_SHELL sqlite3)
if(NOT SQLITE_SHELL OR NOT TARGET stela-cli)
  set(without_programs "--benchmark_filter=-^(import|read_json)/")
endif()

# Every workload checks what it stored and read, so a tiny run is a test. Times play no part.
add_test(NAME "bench: every workload runs" COMMAND stela-bench --scale=0.002 ${without_programs})
