#pragma once

#include <functional>
#include <string>

#include <stela/domain/unit_of_work.hpp>

namespace stela::domain {

/// See `transact_async`. Work with the same `key`, unless that is empty, runs one at a time and in
/// the order of the calls.
Result<void> submit_work(const Store& store, std::string key, TransactionBody body,
                         std::function<void(Result<Position>)> done, TransactOptions options);

}  // namespace stela::domain
