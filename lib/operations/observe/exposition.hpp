#pragma once

#include <string>

#include <stela/operations/health.hpp>
#include <stela/operations/metrics.hpp>

namespace stela {

/// An array of objects with `name`, `type` and `labels`, and either `value` or `buckets` (each with
/// `le` and a cumulative `count`), `sum` and `count`.
std::string to_json(const Metrics& metrics);

/// `is_live`: it comes from the process that writes the store, rather than from the files.
std::string to_json(const Health& health, bool is_live);

}  // namespace stela
