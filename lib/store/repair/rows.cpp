#include "store/repair/rows.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "store/backup/write_notes.hpp"

namespace stela::salvage {
namespace {

using namespace std::string_view_literals;

// Each of these is the start of keys in `tables`.
constexpr std::array projection_rows{"stela.builds\0"sv, "stela.projections\0"sv, "stela.view."sv};
constexpr std::array other_derived_rows{"stela.snapshots\0"sv, "stela.store\0"sv, "\xFF"sv};
/// An old row of these holds nothing that was erased, and does less harm than none.
constexpr std::array lasting_rows{"stela.audit\0"sv,   "stela.closed\0"sv, "stela.cursors\0"sv,
                                  "stela.effects\0"sv, "stela.eras"sv,     "stela.forgotten\0"sv,
                                  "stela.handled\0"sv, "stela.inbox\0"sv,  "stela.lanes\0"sv,
                                  "stela.owners\0"sv,  "stela.passed\0"sv, "stela.schemas\0"sv,
                                  "stela.settled\0"sv};

bool is_among(std::string_view key, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return key.starts_with(prefix); });
}

bool is_within(const Hole& hole, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return hole.first.key.starts_with(prefix) && hole.last && hole.last->key.starts_with(prefix);
  });
}

bool touches(const Hole& hole, std::string_view prefix) {
  return hole.first.key.compare(0, prefix.size(), prefix) <= 0 &&
         (!hole.last || hole.last->key >= prefix);
}

std::string spelled(std::string_view key) {
  constexpr std::size_t most_bytes = 2048;
  std::string text;
  int slashes_left = 2;
  for (const char byte : key.substr(0, most_bytes)) {
    if (byte == '\0' && slashes_left-- > 0) {
      text += '/';
    } else if (byte > ' ' && byte <= '~' && byte != '%' && byte != '/') {
      text += byte;
    } else {
      text += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return text;
}

Loss rows_in(const Hole& hole) {
  Loss loss{.kind = Loss::Kind::rows,
            .text = "rows",
            .from = spelled(hole.first.key),
            .to = hole.last ? spelled(hole.last->key) : ""};
  if (!loss.from.empty()) loss.text += (hole.first.is_inside ? " from " : " after ") + loss.from;
  if (hole.last) loss.text += (hole.last->is_inside ? " up to " : " and before ") + loss.to;
  if (loss.from.empty() && !hole.last) loss.text += " of any table";
  return loss;
}

}  // namespace

Result<void> Rows::survey() {
  const std::string identity_key = row_key(Identity::table, {}, Identity::row);
  return remains_.scan(Family::tables, [&](const Remains::Found& row) {
    if (row.key == identity_key) {
      if (auto decoded = Identity::decode(std::string(row.value))) identity_ = *std::move(decoded);
      is_identity_doubtful_ = row.is_doubtful;
    }
    has_projections_ |= is_among(row.key, projection_rows);
    has_erasures_ |= row.key.starts_with("stela.erasures\0"sv);
    if (!keeps(row) && !is_among(row.key, projection_rows) &&
        !is_among(row.key, other_derived_rows)) {
      ++dropped_;
    }
    return Result<void>();
  });
}

bool Rows::may_lack(std::string_view prefix) const {
  return remains_.has_broken_log() ||
         std::ranges::any_of(remains_.holes(Family::tables),
                             [&](const Hole& hole) { return touches(hole, prefix); });
}

bool Rows::drops_projections() const {
  return has_projections_ &&
         std::ranges::any_of(projection_rows, [&](auto prefix) { return may_lack(prefix); });
}

std::vector<Loss> Rows::losses(bool has_removals) const {
  std::vector<Loss> losses;
  if (remains_.has_broken_log()) {
    losses.push_back({.kind = Loss::Kind::rows,
                      .text = "whatever the damaged part of the log wrote to tables or deleted"});
  }
  for (const Hole& hole : remains_.holes(Family::tables)) {
    if (is_within(hole, other_derived_rows)) continue;
    if (!has_removals && is_within(hole, projection_rows)) continue;
    Loss loss = rows_in(hole);
    if (std::ranges::count(losses, loss.text, &Loss::text) == 0) losses.push_back(std::move(loss));
  }
  if (dropped_ > 0) {
    losses.push_back({.text = fmt::format("older rows in those ranges, {} in all, since they may "
                                          "have been changed or deleted later",
                                          dropped_)});
  }
  if (has_removals && drops_projections()) {
    losses.push_back({.text = "what every projection knew of the events that retention has "
                              "removed, since all are built anew from those that are left"});
  }
  if (has_removals && has_erasures_ && !remains_.holes(Family::ids).empty()) {
    losses.push_back({.text = "the ids of some events that were erased and then removed, so an "
                              "import could bring those back"});
  }
  return losses;
}

bool Rows::keeps(const Remains::Found& row) const {
  return !row.is_doubtful || is_among(row.key, lasting_rows);
}

Result<void> Rows::write(backup::StoreBuilder& builder, Position last) const {
  const bool drops = drops_projections();
  STELA_TRY(remains_.scan(Family::tables, [&](const Remains::Found& row) {
    if (!keeps(row) || (drops && is_among(row.key, projection_rows))) return Result<void>();
    return builder.add_row(row.key, row.value);
  }));
  if (!may_lack(backup::written_table) && !may_lack(backup::effects_table)) return {};
  // Without all of the write notes, no restore may stop before this point.
  std::string write;
  put_fixed(write, backup::LastWrite{last, Time(std::chrono::system_clock::now())});
  return builder.add_row(row_key(backup::written_table, {}, backup::written_table), write);
}

}  // namespace stela::salvage
