#pragma once

namespace stela::testing {

/// How often this thread has called `fdatasync`.
int data_syncs();

}  // namespace stela::testing
