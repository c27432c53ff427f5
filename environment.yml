# Builds Stela and its tests against current libraries, without root. See docs/install.md.
name: stela
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx
  - cmake
  - ninja
  - ccache
  - pkgconf
  # The core
  - rocksdb
  - flatbuffers
  - fmt
  - libabseil
  - lz4-c
  - simdjson
  - spdlog >=1.12 # earlier builds bring a fmt of their own
  - tomlplusplus
  - xxhash
  # Kafka, HTTP and the dashboard
  - gnutls
  - libcurl
  - libmicrohttpd
  - librdkafka
  - openssl
  # The CLI, examples, tests and benchmarks
  - asio
  - benchmark
  - catch2
  - cli11
  - nlohmann_json
  - sqlite
