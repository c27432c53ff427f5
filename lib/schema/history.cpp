#include "schema/history.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "schema/binary_schema.hpp"
#include "schemas/registry_generated.h"

namespace stela::schema {
namespace {

constexpr std::size_t max_revisions = 1000;

std::string risks(const Layout& before, const Layout& after, const Names& declared = {}) {
  std::string text;
  for (const Change& change : compare(before, after, {.after = declared})) {
    if (change.risks_old_bytes()) text += fmt::format("; {}: {}", change.place, change.what);
  }
  return text;
}

/// A field that a rollback took away has a stored meaning still. To a release that never had it,
/// its id looks free, and using that id looks like a rename.
std::string reuses(const Layout& current, const Layout& newest, const Layout& after) {
  const Names abandoned = additions(current, newest);
  std::string text;
  for (const Change& change : compare(newest, after)) {
    if (change.nature == Change::Nature::renamed && abandoned.contains(change.place)) {
      text += fmt::format("; {}: written by a release that was rolled back, and would be {}",
                          change.place, change.what);
    }
  }
  return text;
}

/// Between stores that share no revision, another name is another meaning.
std::string renames(const Layout& ours, const Layout& theirs) {
  std::string text;
  for (const Change& change : compare(ours, theirs)) {
    if (change.nature != Change::Nature::renamed) continue;
    text += fmt::format("; {}: would be {} by a store that shares no revision with this one",
                        change.place, change.what);
  }
  return text;
}

Error incompatible(const History& history, std::size_t revision, std::string_view reasons) {
  return make_error(ErrorCode::incompatible,
                    "the new schema of {} version {} would misread what its revision {} stored: "
                    "{}. Keep what is stored as it is and add after it, or give the new schema a "
                    "new version and an upcaster",
                    history.type, history.version, revision + 1, reasons.substr(2));
}

}  // namespace

Result<History> History::decode(std::string_view bytes) {
  const std::vector<std::uint8_t> aligned(bytes.begin(), bytes.end());
  flatbuffers::Verifier verifier(aligned.data(), aligned.size());
  const Error malformed{ErrorCode::bad_input, "the record of a type's schemas is malformed"};
  if (!stored::VerifyHistoryBuffer(verifier)) return malformed;
  const stored::History& row = *stored::GetHistory(aligned.data());
  History history{.type = row.type()->str(), .version = row.version(), .current = row.current()};
  const std::size_t count = row.revisions()->size();
  if (history.version == 0 || history.current >= count || count > max_revisions) return malformed;
  STELA_TRY(check_name("type", history.type));
  std::size_t total_bytes = 0;
  for (const stored::Revision* revision : *row.revisions()) {
    const std::string_view schema(reinterpret_cast<const char*>(revision->schema()->data()),
                                  revision->schema()->size());
    total_bytes += schema.size();
    if (total_bytes > bytes.size()) return malformed;
    history.revisions.push_back(STELA_TRY(decode_schema(schema)));
  }
  return history;
}

std::string History::encode() const {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<stored::Revision>> rows;
  for (const Layout& layout : revisions) {
    const std::string schema = encode_schema(layout);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(schema.data());
    rows.push_back(stored::CreateRevision(builder, builder.CreateVector(bytes, schema.size())));
  }
  builder.Finish(stored::CreateHistoryDirect(builder, type.c_str(), version, &rows,
                                             static_cast<std::uint32_t>(current)));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

Result<Registered> History::admit(const Layout& layout, const Names& declared) {
  const std::size_t known = std::ranges::find(revisions, layout) - revisions.begin();
  if (known < revisions.size()) {
    const std::size_t before = std::exchange(current, known);
    if (known == before) return Registered::unchanged;
    return known < before ? Registered::rolled_back : Registered::revised;
  }
  for (std::size_t revision = revisions.size(); revision-- > 0;) {
    // The names of earlier revisions may have passed to other types since.
    std::string reasons =
        risks(revisions[revision], layout, revision == current ? declared : Names());
    if (revision + 1 == revisions.size()) reasons += reuses(revisions[current], newest(), layout);
    if (!reasons.empty()) return incompatible(*this, revision, reasons);
  }
  if (revisions.size() == max_revisions) {
    return make_error(ErrorCode::limit_exceeded, "{} version {} has the limit of {} revisions",
                      type, version, max_revisions);
  }
  current = revisions.size();
  revisions.push_back(layout);
  return current == 0 ? Registered::added : Registered::revised;
}

Result<void> History::merge(const History& other) {
  if (revisions.empty()) {
    for (std::size_t revision = 0; revision < other.revisions.size(); ++revision) {
      const std::string reasons = risks(other.revisions[revision], other.newest());
      if (!reasons.empty()) return incompatible(*this, revision, reasons);
    }
    *this = other;
    return {};
  }
  // Revisions that only this store has were not renamed by the other's: it never saw them.
  const auto is_shared = [&](const Layout& ours) {
    return std::ranges::count(other.revisions, ours) != 0;
  };
  const Layout in_use = revisions[current];
  for (auto next = other.revisions.begin(); next != other.revisions.end();) {
    const Layout& theirs = *next++;
    if (std::ranges::count(revisions, theirs) != 0) continue;
    // The other store's order says that it is older, even if only its names differ.
    const auto successor =
        std::find_first_of(revisions.begin(), revisions.end(), next, other.revisions.end());
    if (successor != revisions.end() && risks(theirs, newest()).empty() &&
        revisions.size() < max_revisions) {
      revisions.insert(successor, theirs);
      continue;
    }
    const auto fork = std::find_if(revisions.rbegin(), revisions.rend(), is_shared);
    if (fork == revisions.rend()) {
      const std::string reasons = renames(newest(), theirs);
      if (!reasons.empty()) return incompatible(*this, revisions.size() - 1, reasons);
    }
    current = fork == revisions.rend() ? revisions.size() - 1 : revisions.rend() - fork - 1;
    const bool is_older = risks(theirs, newest()).empty() && !risks(newest(), theirs).empty() &&
                          reuses(revisions[current], theirs, newest()).empty();
    if (is_older && revisions.size() < max_revisions) {
      revisions.insert(revisions.end() - 1, theirs);
    } else {
      STELA_TRY(admit(theirs));
    }
  }
  current = std::ranges::find(revisions, in_use) - revisions.begin();
  return {};
}

}  // namespace stela::schema
