# stela_add_broker(NAME MODULE...) makes the folder NAME the target stela::NAME, if pkg-config finds
# the client's MODULEs. A service links only the brokers that it uses.
function(stela_add_broker name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  stela_add_component(${name} SOURCES ${sources} MODULES ${ARGN})
  if(TARGET stela::${name})
    set(brokers ${brokers} ${name} PARENT_SCOPE)
  endif()
endfunction()

set(brokers "")
stela_add_broker(kafka rdkafka)
stela_add_broker(nats libnats)
stela_add_broker(rabbitmq librabbitmq openssl)
stela_add_broker(http libcurl openssl libmicrohttpd gnutls)

# Every broker that was built, for programs that take URLs. It defines STELA_WITH_KAFKA and so on.
list(TRANSFORM brokers REPLACE "(.+)" ", \\1_url_schemes()" OUTPUT_VARIABLE calls)
list(JOIN calls "" calls)
configure_file(all_url_schemes.cpp.in all_url_schemes.cpp @ONLY)
stela_add_component(brokers SOURCES ${CMAKE_CURRENT_BINARY_DIR}/all_url_schemes.cpp USES ${brokers})
foreach(name IN LISTS brokers)
  string(TOUPPER ${name} upper)
  target_link_libraries(stela_brokers PUBLIC $<BUILD_INTERFACE:PkgConfig::stela_${name}>)
  target_compile_definitions(stela_brokers INTERFACE STELA_WITH_${upper})
endforeach()
