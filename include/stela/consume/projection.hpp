#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/domain/handler.hpp>

namespace stela {

/// How events become rows. It is made from a struct like this one:
///
///     struct Balances {
///       static constexpr auto name = "balances";
///       static constexpr auto version = 1;                   // raise it when `apply` changes
///       using Events = stela::Events<Deposited, Withdrawn>;
///       void apply(const Deposited& event, const stela::EventView& at, stela::Rows& rows) const;
///     };
///
/// `apply` may leave out the view, and may return a `Result`. It must depend only on the event and
/// the rows, which are those of the event's tenant. Without `Events` it takes every `EventView`.
struct ProjectionDefinition {
  std::string name;
  std::uint32_t version = 1;
  /// None means all.
  std::vector<std::string> types;
  std::span<const EventType> schemas;
  std::function<Result<void>(const EventView&, Rows&)> apply;

  template <class Projector>
    requires std::is_convertible_v<decltype(Projector::name), std::string_view> &&
             (!std::is_same_v<Projector, ProjectionDefinition>)
  ProjectionDefinition(Projector projector) : name(projector.name) {
    if constexpr (requires { projector.version; }) {
      version = static_cast<std::uint32_t>(projector.version);
    }
    if constexpr (requires { typename Projector::Events; }) {
      schemas = Projector::Events::types;
      types = detail::names_of(schemas);
    }
    apply = [projector = std::move(projector)](const EventView& event, Rows& rows) -> Result<void> {
      const auto method = [&](auto&... arguments) -> decltype(projector.apply(arguments...)) {
        return projector.apply(arguments...);
      };
      const auto take = [&](const auto& subject) {
        return detail::call_with(method, subject, event, rows);
      };
      if constexpr (requires { typename Projector::Events; }) {
        const Result<bool> taken = Projector::Events::visit(event, take);
        return taken ? Result<void>() : taken.error();
      } else {
        const Result<bool> taken = detail::proceed(take, event);
        return taken ? Result<void>() : taken.error();
      }
    };
  }
};

enum class ProjectionMode {
  /// On a thread of its own, soon after each commit.
  background,
  /// Within every commit to the store, so its rows are never behind. Commits wait for it, and one
  /// whose event it fails on is refused.
  inline_commit,
};

struct ProjectionOptions {
  ProjectionMode mode = ProjectionMode::background;
  Upcasters upcasters{};
  /// The version before this one. If the store still has that one's rows, it keeps them up to date
  /// until the switch. Otherwise they stay as they were.
  std::optional<ProjectionDefinition> previous{};
};

struct ProjectionStatus {
  struct Build {
    std::uint32_t version = 0;
    /// It has every event up to here, and no other.
    Position position{};
    /// Why it has stopped, if it has failed.
    std::string error{};
  };

  std::string name{};
  /// What reads see. Nothing until the first build has caught up.
  std::optional<Build> live{};
  /// What is being built beside it.
  std::optional<Build> next{};
};

class Projection;
class ProjectionThread;

/// A projection's rows, for the tenant of the handle or of the scope. It works whether or not the
/// projection runs, and on a read-only store. Every member is thread-safe, and fails with
/// `not_found` if the store has no such projection.
class ReadModel {
 public:
  ReadModel(Store store, std::string name) : store_(std::move(store)), name_(std::move(name)) {}
  /// That would stop the projection.
  ReadModel(Projection&&) = delete;

  static Result<std::vector<std::string>> names(const Store& store);

  // For `Table`. Until the first build has caught up, there are no rows.
  Result<std::optional<std::string>> get(std::string_view table, std::string_view key) const;
  Result<void> scan(std::string_view table, KeyRange range, RowVisitor visit) const;

  /// As last saved, which is within about 200 ms of each change.
  Result<ProjectionStatus> status() const;

  /// Forgets the projection and its rows. Fails with `in_use` while it runs.
  Result<void> remove() const;

 protected:
  Result<std::uint64_t> live_build() const;

  Store store_;
  std::string name_;
  /// Set only in a `Projection`.
  std::shared_ptr<ProjectionThread> thread_;
};

/// Keeps a read model up to date. Its rows and its checkpoint commit together, so each event counts
/// exactly once. It keeps the store open, and stops when it is destroyed or the store is closed.
class [[nodiscard]] Projection : public ReadModel {
 public:
  /// Continues from the checkpoint. If the stored rows are of another version, it builds new ones
  /// beside them, and reads switch over once those have caught up. An inline projection has caught
  /// up when this returns, or else its `previous` one has.
  static Result<Projection> start(const Store& store, ProjectionDefinition definition,
                                  ProjectionOptions options = {});

  Projection(Projection&&) noexcept = default;
  Projection& operator=(Projection&& other) noexcept;
  ~Projection();

  /// Waits until reads see every event up to `position`, such as that of the caller's own write.
  /// Fails with `timed_out`, with `closed`, or with the error that has stopped the projection.
  Result<void> wait_for(Position position, Deadline deadline = Deadline::max()) const;

  /// Builds the rows anew beside the present ones, which stay up to date until the switch. It
  /// returns at once.
  void rebuild() const;
  /// Waits until reads have switched to the build that is under way, if there is one.
  Result<void> wait_for_rebuild(Deadline deadline = Deadline::max()) const;

  /// Saves the checkpoint. An `apply` that still hangs after 10 s is abandoned with `timed_out`.
  Result<void> stop() const;

 private:
  using ReadModel::ReadModel;
};

}  // namespace stela
