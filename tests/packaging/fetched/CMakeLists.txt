# A user's project that fetches Stela. Its sources are copies of the examples.
cmake_minimum_required(VERSION 3.25)
project(shop CXX)

include(FetchContent)
# The two folders only serve the compiler cache: see tests/packaging/run.
FetchContent_Declare(stela GIT_REPOSITORY ${URL} GIT_TAG main
  SOURCE_DIR ${FOLDER} BINARY_DIR ${FOLDER}/build/release)
FetchContent_MakeAvailable(stela)

add_executable(quickstart quickstart.cpp)
target_link_libraries(quickstart PRIVATE stela::stela)

stela_add_events(shop-events order_service/shop.fbs)
set_target_properties(shop-events PROPERTIES EXCLUDE_FROM_ALL ON)
add_executable(typed EXCLUDE_FROM_ALL order_service/first.cpp)
target_link_libraries(typed PRIVATE shop-events)
