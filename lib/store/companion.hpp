#pragma once

#include <map>
#include <memory>
#include <string>

#include <stela/store/store.hpp>

namespace stela {

struct Identity;
struct StreamName;

/// The store alone, without the socket and the upkeep that `Store::open` starts beside it.
Result<Store> open_bare(const std::string& path, StoreOptions options);
Result<Store> open_bare_in_memory(StoreOptions options);

/// Something that runs beside an open store and must stop before it closes, such as a relay.
class Companion {
 public:
  virtual ~Companion() = default;

  /// New events can be read. It runs on the commit path: only wake a thread.
  virtual void on_commit() = 0;

  /// The store is about to close. Every companion hears this before any is waited for.
  virtual void request_stop() = 0;

  /// Returns once the companion has saved its state, or soon after `deadline`. The store still
  /// takes commits meanwhile.
  virtual void await_stop(Deadline deadline) = 0;
};

/// Holds the name of something that is stopped, so that it cannot start while its rows are changed.
class NameClaim final : public Companion {
 public:
  void on_commit() override {}
  void request_stop() override {}
  void await_stop(Deadline /*deadline*/) override {}
};

/// Fails with `in_use` if `name` is attached already. The store keeps `companion` until it is
/// detached or the store has closed.
Result<void> attach(const Store& store, const std::string& name,
                    std::shared_ptr<Companion> companion);

/// The companion that has this name already, or else `companion`, which it attaches.
Result<std::shared_ptr<Companion>> find_or_attach(const Store& store, const std::string& name,
                                                  std::shared_ptr<Companion> companion);
/// Null if there is none.
std::shared_ptr<Companion> find_companion(const Store& store, const std::string& name);

/// Those whose names start with `prefix`, by name.
std::map<std::string, std::shared_ptr<Companion>> companions_of(const Store& store,
                                                                std::string_view prefix);

/// Once this returns, `on_commit` is not called again.
void detach(const Store& store, const std::string& name);

/// A handle that does not keep the store open. A companion's thread holds one, so that the store
/// still closes with its user's last handle. It sees every tenant.
Store non_owning(const Store& store);

/// The last position of the commit that holds `position`.
Result<Position> end_of_commit(const Store& store, Position position);

/// Whether the stream has surely no event past `version`, which it is known to have reached. It
/// asks only the writer's memory, so after a no the stream must be read.
bool surely_ends_at(const Store& store, const StreamName& name, Version version);

/// The one object that the parts above may hang on a store. The first call makes it, and it lasts
/// as long as any handle, even through closing.
void* attachment(const Store& store, std::shared_ptr<void> (*make)());

/// Gives a store that nothing else uses another identity, and closes it. It must have no event with
/// a generated id or its default source, unless those stay the same.
Result<void> replace_identity(const Store& store, Identity identity);

/// Fails with `disk_full` while appends would.
Result<void> check_disk(const Store& store);

/// An absolute path.
const std::string& folder_of(const Store& store);
const StoreOptions& options_of(const Store& store);
const std::string& source_of(const Store& store);
/// The time by the store's clock.
Time clock_of(const Store& store);

}  // namespace stela
