add_executable(stela-events cpp_names.cpp header.cpp main.cpp)
add_executable(stela::stela-events ALIAS stela-events)
target_link_libraries(stela-events PRIVATE stela stela_internals)

if(STELA_INSTALL)
  install(TARGETS stela-events EXPORT stela-targets)
endif()
