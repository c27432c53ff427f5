#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <stela/domain/table.hpp>
#include <stela/store/store.hpp>

// What a store keeps of its projections. `store` must see every tenant.
namespace stela::consume {

/// Names one build of a projection: one set of its tables. It is random, and 0 is none.
using BuildId = std::uint64_t;

struct ProjectionRecord {
  BuildId live = 0;
  BuildId next = 0;
  /// Those whose rows have yet to be erased.
  std::vector<BuildId> dropped{};
  /// The stored types that those builds have taken. An empty name stands for all.
  std::set<std::string> types{};
};

struct BuildRecord {
  std::uint32_t version = 0;
  Position position{};
  /// Its rows were being written in pieces, so they agree with no position.
  bool torn = false;
  std::string error{};
};

Result<std::vector<std::string>> projection_names(const Store& store);
Result<std::optional<ProjectionRecord>> read_projection(const Store& store,
                                                        const std::string& name);
Result<std::optional<BuildRecord>> read_build(const Store& store, BuildId id);

void put_projection(Commit& commit, const std::string& name, const ProjectionRecord& record);
void erase_projection(Commit& commit, const std::string& name);
void put_build(Commit& commit, BuildId id, const BuildRecord& record);

/// What the names of a build's tables start with.
std::string table_prefix(BuildId id);

/// Erases a build in pieces, and says whether it has finished. `proceed` is asked between them.
Result<bool> erase_build(const Store& store, BuildId id, Visitor<> proceed);

/// Leaves a projection without rows. The caller must hold its name.
Result<void> erase_builds(const Store& store, const std::string& name, ProjectionRecord record);

/// Only one may hold a projection's name at a time.
inline std::string projection_key(const std::string& name) { return "projection/" + name; }

}  // namespace stela::consume
