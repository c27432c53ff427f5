# `cpack` makes two packages: stela, with the program, and libstela-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Stela's maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
if(BUILD_SHARED_LIBS)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
endif()

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME stela)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION database)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The stela program and its manual page.")

set(CPACK_COMPONENT_DEVELOPMENT_DEPENDS runtime)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libstela-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
  "The C++ libraries and headers, with files for CMake and pkg-config.")
# FlatBuffers' CMake package fails without the files of both compiler packages.
string(JOIN ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  flatbuffers-compiler flatbuffers-compiler-dev libabsl-dev libflatbuffers-dev libfmt-dev
  liblz4-dev librocksdb-dev libsimdjson-dev libspdlog-dev libxxhash-dev pkgconf)
# For the components.
string(JOIN ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS
  "libcurl4-openssl-dev | libcurl-dev" libgnutls28-dev libmicrohttpd-dev libnats-dev
  librabbitmq-dev librdkafka-dev libssl-dev)

include(CPack)
