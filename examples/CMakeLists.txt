foreach(example quickstart custom-transport check-transport)
  string(REPLACE - _ source ${example})
  add_executable(${example} ${source}.cpp)
  target_link_libraries(${example} PRIVATE stela::stela)
endforeach()
target_link_libraries(check-transport PRIVATE stela::conformance)

stela_add_events(shop-events order_service/shop.fbs)
function(add_order_example example source)
  add_executable(${example} order_service/${source}.cpp)
  target_link_libraries(${example} PRIVATE shop-events)
endfunction()
add_order_example(order-service main)
add_order_example(order-first first)
add_order_example(order-scenarios scenarios)
add_order_example(order-event-loop event_loop)
# asio 1.22 finds coroutines by itself only under g++.
target_compile_definitions(order-event-loop PRIVATE ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)

stela_add_events(account-events three_generations/account.fbs)
add_executable(three-generations three_generations/main.cpp)
target_link_libraries(three-generations PRIVATE account-events)

add_executable(configured configured/main.cpp)
target_link_libraries(configured PRIVATE stela::brokers spdlog::spdlog)

if(TARGET stela::nats)
  stela_add_events(sales-events orders_and_billing/sales.fbs)
  foreach(service orders billing)
    add_executable(${service} orders_and_billing/${service}.cpp)
    target_link_libraries(${service} PRIVATE sales-events stela::nats)
  endforeach()
endif()

# Some keep their files in the working directory, so each run gets a new one.
function(add_example_test example expected_output)
  add_test(NAME "example: ${example}" COMMAND sh -c
    [[folder=$(mktemp -d) && trap 'rm -r "$folder"' EXIT && cd "$folder" &&
      output=$("$0") && echo "$output" && echo "$output" | grep -qF "$1"]]
    $<TARGET_FILE:${example}> ${expected_output})
endfunction()

add_example_test(quickstart "order-17 v1 OrderPlaced")
add_example_test(custom-transport "greetings <- Greeted")
add_example_test(check-transport "passed  outage")
add_example_test(order-service "published 12 events, 0 left")
add_example_test(order-first "nothing is due")
add_example_test(order-scenarios "as expected")
add_example_test(order-event-loop "1000 orders were paid, and 2000 events published")
add_example_test(three-generations "balance 4150 at version 3")

# The manual's snippets and the tutorial. They are there to be read, so optimising is time lost.
add_compile_options(-O0)

function(add_manual_example example)
  add_executable(manual-${example} manual/${example}.cpp)
  target_link_libraries(manual-${example} PRIVATE stela::stela ${ARGN})
  add_example_test(manual-${example} "as the manual says")
endfunction()
stela_add_events(bank-events manual/bank.fbs)
add_manual_example(store)
add_manual_example(aggregates bank-events)
if(TARGET stela::admin)
  add_manual_example(operating stela::admin)
endif()
add_library(manual-brokers OBJECT manual/brokers.cpp)
target_link_libraries(manual-brokers PRIVATE stela::stela)

add_executable(tutorial-first tutorial/first.cpp)
target_link_libraries(tutorial-first PRIVATE stela::stela)
foreach(release 1 2)
  stela_add_events(tutorial-${release}-events tutorial/release_${release}/shop.fbs)
  add_executable(tutorial-${release} tutorial/main.cpp)
  target_include_directories(tutorial-${release} PRIVATE tutorial/release_${release})
  target_link_libraries(tutorial-${release} PRIVATE tutorial-${release}-events)
endforeach()

set(manual_tests ${PROJECT_SOURCE_DIR}/tests/manual)
add_test(NAME "manual: the tutorial" COMMAND python3 -B ${manual_tests}/follow_tutorial.py
  $<TARGET_FILE:stela-cli> $<TARGET_FILE:tutorial-first> $<TARGET_FILE:tutorial-1>
  $<TARGET_FILE:tutorial-2>)

# Without these two, some of the examples that the pages quote are not compiled.
if(TARGET stela::admin AND TARGET stela::nats)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  list(FILTER targets EXCLUDE REGEX "-events$")
  list(TRANSFORM targets REPLACE "(.+)" "$<TARGET_PROPERTY:\\1,SOURCES>" OUTPUT_VARIABLE compiled)
  add_test(NAME "manual: snippets and links"
    COMMAND python3 ${manual_tests}/check_pages.py ${compiled} COMMAND_EXPAND_LISTS)
endif()
