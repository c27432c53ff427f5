#pragma once

#include <string>

#include <stela/follow/follow.hpp>
#include <stela/relay/replay.hpp>
#include <stela/store/audit.hpp>
#include <stela/store/store.hpp>

#include "operations/import/summary.hpp"
#include "operations/observe/diagnosis.hpp"
#include "operations/observe/status.hpp"

// What operations report, each as one line of JSON. Scripts rely on the names.
namespace stela {

std::string to_json(const Appended& appended);
std::string to_json(const ImportSummary& summary);
std::string to_json(const StreamView& stream);
std::string to_json(const StoreStatus& status);
std::string to_json(const Service& service);
std::string to_json(const Problem& problem);
std::string to_json(const AuditEntry& entry);
std::string to_json(const Verified& verified);
std::string to_json(const RelayStatus& relay);
std::string to_json(const ProjectionStatus& projection);
std::string to_json(const Publication& publication);
std::string to_json(const Replayed& replayed);
std::string to_json(const Followed& followed);

}  // namespace stela
