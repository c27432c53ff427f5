#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <stela/relay/relay.hpp>
#include <stela/store/store.hpp>

#include "invocation.hpp"
#include "operations/browse/query.hpp"
#include "operations/import/options.hpp"
#include "operations/schemas.hpp"

namespace stela::cli {

struct AppendCommand {
  Arguments arguments{};
  /// "-" for standard input.
  std::optional<std::string> data{};

  Result<void> run(Invocation& call) const;
};

struct ImportCommand {
  std::string file{};
  ImportOptions options{};

  Result<void> run(Invocation& call) const;
};

struct ReadCommand {
  ReadRequest query{};
  bool follow = false;
  /// Finds one event instead, in the query's tenant.
  std::string id{};
  std::string source{};

  Result<void> run(Invocation& call) const;
};

struct StreamsCommand {
  ListStreams selection{};

  Result<void> run(Invocation& call) const;
};

struct VerifyCommand {
  static Result<void> run(Invocation& call);
};

struct CompactCommand {
  static Result<void> run(Invocation& call);
};

struct RelayCommand {
  std::string url{};
  std::string name = "default";
  RelayOptions options{};
  bool drain = false;

  Result<void> run(Invocation& call) const;
};

struct ReplayCommand {
  std::string url{};
  ReadRequest query{};
  RetryPolicy retry{};
  PayloadFormat payloads = PayloadFormat::stored;
  bool dry_run = false;

  Result<void> run(Invocation& call) const;
};

struct ConsumeCommand {
  std::string url{};
  /// Empty: one that is the store's own.
  std::string group{};
  bool drain = false;

  Result<void> run(Invocation& call) const;
};

struct PromoteCommand {
  std::string source{};

  Result<void> run(Invocation& call) const;
};

struct SchemaCheckCommand {
  std::string old_file{};
  std::string new_file{};
  std::vector<std::string> include_folders{};

  Result<void> run(Invocation& call) const;
};

struct SchemaAddCommand {
  std::string file{};
  std::vector<std::string> include_folders{};
  SchemaChoice choice{};

  Result<void> run(Invocation& call) const;
};

struct SchemaListCommand {
  static Result<void> run(Invocation& call);
};

struct SchemaShowCommand {
  SchemaChoice choice{};
  /// 0: the newest.
  std::uint32_t revision = 0;

  Result<void> run(Invocation& call) const;
};

}  // namespace stela::cli
