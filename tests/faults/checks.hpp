#pragma once

#include <string>

#include "faults/disk.hpp"
#include "faults/history.hpp"

// Each of these throws if the store has broken a promise.
namespace stela::testing {

/// The store opens by itself, holds all that was promised and of each writer only whole commits
/// without a gap, verifies, and takes a commit. `promises` grows with that.
void check_recovery(const std::string& folder, const History& history, Promises& promises);

/// A reader sees the same without a recovery.
void check_reader(const std::string& folder, const History& history, const Promise& promise);

/// An erasure that was cut short is finished by opening the store.
void check_erasure_finishes(const std::string& folder);

void check_no_secret(const Image& image);

}  // namespace stela::testing
