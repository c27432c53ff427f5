#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/store/store.hpp>

// What a store keeps of the erasures that it was asked for.
namespace stela::removal {

/// Ranges of versions, each with both ends, in rising order.
using Versions = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

/// An erasure, in words that give away nothing that it takes. It is kept for good, so that it can
/// be repeated on an older backup.
struct Request {
  std::string tenant{};
  /// In byte order.
  std::vector<std::string> streams{};
  /// With one stream, in a follower: only these, of which the stream has a notice already.
  Versions versions{};
  /// Of the tag, salted with `id`.
  std::string tag_digest{};
  bool whole_tenant = false;
  /// Later events stay.
  Position through{};
  std::string id{};

  std::string digest_of(std::string_view tag) const;
  /// Whatever its position.
  bool selects(const EventView& event) const;
};

/// Stores the request as unfinished.
void add_request(Commit& commit, const Request& request);

struct Unfinished {
  std::vector<Request> requests;
  /// The ids of those for which only the purge of the files is left.
  std::vector<std::string> unpurged;

  static Result<Unfinished> of(const Store& store);
  bool empty() const { return requests.empty() && unpurged.empty(); }
};

Result<bool> has_unfinished_erasure(const Store& store);
/// Takes each unfinished erasure back to its first step.
Result<void> restart_unfinished(const Store& store);

void mark_unpurged(Commit& commit, std::string_view id);
void mark_finished(Commit& commit, std::string_view id);

/// One event of `erasure_type`, or several if a broker might find it too large.
std::vector<Event> notices_of(const Versions& versions);
Result<Versions> versions_in_notice(std::string_view payload);

/// Every request of the store, to keep with its backups.
Result<std::string> export_erasures(const Store& store);
Result<std::vector<Request>> requests_in(std::string_view exported);
/// Adds those of them that the store has not had, as unfinished.
Result<void> import_requests(const Store& store, std::string_view exported);

}  // namespace stela::removal
