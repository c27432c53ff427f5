add_executable(stela-events EXCLUDE_FROM_ALL cpp_names.cpp header.cpp main.cpp)
target_link_libraries(stela-events PRIVATE stela stela_internals)
