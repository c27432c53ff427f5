# A user's project, with Stela installed. Its sources are copies of the examples.
cmake_minimum_required(VERSION 3.25)
project(shop CXX)

find_package(stela 0.1 REQUIRED COMPONENTS ${COMPONENTS})

add_library(program OBJECT quickstart.cpp)
target_link_libraries(program PUBLIC stela::stela)
set_target_properties(program PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_executable(quickstart)
target_link_libraries(quickstart PRIVATE program)

add_library(plugin SHARED)
target_link_libraries(plugin PRIVATE program -Wl,--no-undefined)

# Linking each component whole shows that all of it finds the libraries that it calls.
add_executable(quickstart-with-components)
target_link_libraries(quickstart-with-components PRIVATE program -Wl,--no-as-needed)
foreach(component IN LISTS COMPONENTS)
  set_property(TARGET quickstart-with-components
    PROPERTY LINK_LIBRARY_OVERRIDE_stela::${component} WHOLE_ARCHIVE)
  target_link_libraries(quickstart-with-components PRIVATE stela::${component})
endforeach()

stela_add_events(shop-events order_service/shop.fbs)
add_executable(typed order_service/first.cpp)
target_link_libraries(typed PRIVATE shop-events)
