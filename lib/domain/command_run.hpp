#pragma once

#include <optional>
#include <string>

#include <stela/domain/unit_of_work.hpp>

namespace stela::domain {

/// What an idempotency key is stored with.
struct CommandRecord {
  /// A hash of the stream and the command.
  std::string digest;
  std::string stream;
  Version version;
  /// Unset if it is that of the commit which holds `version`.
  std::optional<Position> position;
  std::optional<std::string> refusal;
  Time time;
};

/// One command within a unit of work, with its idempotency key if it has one.
class CommandRun {
 public:
  static constexpr std::string_view table = "stela.commands";

  CommandRun(detail::AnyRepository repository, std::string_view id, detail::AnyCommand command,
             std::string idempotency_key)
      : repository_(std::move(repository)),
        id_(id),
        command_(command),
        key_(std::move(idempotency_key)) {}

  /// The body of its transaction.
  Result<void> attempt(UnitOfWork& unit);
  /// The command's outcome, given that of the transaction.
  Result<Appended> outcome(const Result<Position>& committed) const;

 private:
  Result<std::string> digest() const;
  Result<void> decide(UnitOfWork& unit);
  Result<void> recall(UnitOfWork& unit, std::string_view row);

  detail::AnyRepository repository_;
  std::string id_;
  detail::AnyCommand command_;
  std::string key_;
  CommandRecord record_;
  std::shared_ptr<detail::Instance> instance_;
  bool repeated_ = false;
};

}  // namespace stela::domain
