function(add_packaging_test name case)
  add_test(NAME "packaging: ${name}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${case} ${PROJECT_BINARY_DIR})
  set_tests_properties("packaging: ${name}" PROPERTIES
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_BUILD_PARALLEL_LEVEL=1"
    TIMEOUT 3600) # enough to compile it all, should the compiler cache have lost it
endfunction()

add_packaging_test("find_package and pkg-config" installed)
add_packaging_test("FetchContent" fetched)
add_packaging_test("shared libraries" shared)
add_packaging_test("the core without any broker library" core)
if(EXISTS /etc/debian_version)
  add_packaging_test("Debian packages" deb)
endif()
