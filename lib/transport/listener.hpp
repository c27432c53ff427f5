#pragma once

#include "base/file_descriptor.hpp"
#include "transport/url.hpp"

namespace stela {

/// A TCP socket that listens and does not block. Port 0 takes any that is free.
Result<FileDescriptor> listen_on(const Endpoint& place);

/// In numbers.
Result<Endpoint> address_of(const FileDescriptor& listener);

}  // namespace stela
