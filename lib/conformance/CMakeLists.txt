file(GLOB sources CONFIGURE_DEPENDS *.cpp)
stela_add_component(conformance SOURCES ${sources})
