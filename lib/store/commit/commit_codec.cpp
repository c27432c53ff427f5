#include "store/commit/commit_codec.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/scopes.hpp"
#include "store/format/records.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

Result<void> check_size(std::size_t bytes) {
  if (bytes <= limits::commit_bytes) return {};
  return make_error(ErrorCode::limit_exceeded, "the commit has {} bytes or more; the limit is {}",
                    bytes, limits::commit_bytes);
}

/// Returns the bytes of the payloads and types.
Result<std::size_t> check_events(EventSpan events) {
  std::size_t bytes = 0;
  for (const Event& event : events) {
    if (auto checked = check_event(event); !checked) {
      if (events.size() == 1) return std::move(checked).error();
      return located(fmt::format("event {} of {}", &event - events.data() + 1, events.size()),
                     std::move(checked).error());
    }
    bytes += event.data.size() + event.type.size();
  }
  return bytes;
}

/// Encodes the first events as one segment, and returns the others.
std::span<const Event> put_segment(std::string& out, std::span<const Event> events,
                                   std::string_view stream, const ContextView& context) {
  const std::size_t header_at = out.size();
  put_fixed(out, std::uint64_t{0});
  const std::size_t body_at = out.size();
  put_context(out, context);
  const std::size_t full_at = out.size() + record_target_bytes;
  std::uint32_t count = 0;
  while (count < events.size() && out.size() < full_at) put_event(out, events[count++], stream);
  save(&out[header_at], count);
  save(&out[header_at + sizeof count], static_cast<std::uint32_t>(out.size() - body_at));
  return events.subspan(count);
}

using Kind = PendingEntry::Kind;

Result<void> check_entry(const PendingEntry& entry, std::size_t commit_bytes) {
  if (entry.kind < Kind::no_match_in_tenant) STELA_TRY(check_name("table name", entry.table));
  if (!entry.tenant.empty()) STELA_TRY(check_name("tenant", entry.tenant));
  if (entry.kind <= Kind::erase && entry.table == Identity::table) {
    return make_error(ErrorCode::bad_input, "the table {} cannot be changed", entry.table);
  }
  return check_size(commit_bytes + entry.table.size() + entry.key.size() + entry.value.size());
}

PendingEntry entry_in(TableName table, Kind kind, std::string_view key,
                      std::string_view value = {}) {
  return {kind, table.tenant ? *table.tenant : Scopes::tenant(), table.name, key, value};
}

void put_texts(std::string& out, const std::vector<std::string>& texts) {
  put_varint(out, texts.size());
  for (const std::string& text : texts) put_text(out, text);
}

std::vector<std::string> read_texts(ByteReader& in) {
  std::vector<std::string> texts(in.varint());
  for (std::string& text : texts) text = in.text();
  return texts;
}

void keep_error(std::optional<Error>& kept, Result<void> result) {
  if (!result) kept = std::move(result).error();
}

}  // namespace

Result<void> CommitCodec::add_append(Commit& commit, std::string_view stream, Expect expect,
                                     EventSpan events, const ContextView& context) {
  STELA_TRY(check_name("stream name", stream));
  STELA_TRY(check_context(context));
  const std::size_t content_bytes = STELA_TRY(check_events(events));
  STELA_TRY(check_size(commit.bytes() + content_bytes));

  std::string& out = commit.appends_;
  const StreamName name{context.tenant, stream};
  const std::size_t header_at = out.size();
  constexpr std::size_t usual_overhead = 16;
  out.reserve(std::max(out.capacity(), header_at + sizeof(AppendHeader) + name.prefix_bytes() +
                                           content_bytes + events.size() * usual_overhead));
  out.append(sizeof(AppendHeader), 0);
  name.put_prefix(out);
  const std::size_t segments_at = out.size();
  for (std::span<const Event> rest = events; !rest.empty();) {
    rest = put_segment(out, rest, stream, context);
    STELA_TRY(check_size(commit.bytes()));
  }
  save(&out[header_at], header_of(name, expect, events.size(), out.size() - segments_at));
  commit.events_ += events.size();
  commit.has_chosen_ids_ |=
      std::ranges::any_of(events, [](const Event& event) { return !event.id.empty(); });
  return {};
}

CommitCodec::AppendHeader CommitCodec::header_of(StreamName name, Expect expect, std::size_t count,
                                                 std::size_t segment_bytes) {
  return {.lowest = expect.lowest.value,
          .highest = expect.highest.value,
          .count = static_cast<std::uint32_t>(count),
          .segment_bytes = static_cast<std::uint32_t>(segment_bytes),
          .tenant_bytes = static_cast<std::uint32_t>(name.tenant.size()),
          .stream_bytes = static_cast<std::uint32_t>(name.stream.size())};
}

void CommitCodec::append(Commit& commit, std::string_view stream, Expect expect, EventSpan events,
                         const ContextView& context) {
  if (!commit.error_)
    keep_error(commit.error_, add_append(commit, stream, expect, events, context));
}

Commit& CommitCodec::add_entry(Commit& commit, const PendingEntry& entry) {
  if (!commit.error_) keep_error(commit.error_, check_entry(entry, commit.bytes()));
  if (commit.error_) return commit;
  std::string& out = entry.kind <= Kind::erase ? commit.rows_ : commit.conditions_;
  put_fixed(out, entry.kind);
  for (const auto text : {entry.tenant, entry.table, entry.key, entry.value}) put_text(out, text);
  return commit;
}

ReadAll CommitCodec::decode_query(const PendingEntry& condition) {
  ByteReader in(condition.value);
  ReadAll selection{.from = std::min(in.varint(), UINT64_MAX - 1) + 1, .limit = 1};
  if (condition.kind == Kind::no_match_in_tenant) selection.tenant = condition.tenant;
  while (!in.at_end()) selection.query.items.push_back({read_texts(in), read_texts(in)});
  return selection;
}

Result<Commit> CommitCodec::for_tenant(const Commit& commit, std::string_view tenant) {
  STELA_TRY(commit.check());
  Commit moved;
  moved.events_ = commit.events_;
  moved.has_chosen_ids_ = commit.has_chosen_ids_;
  const auto admit = [&](std::string_view named) {
    if (!named.empty() && named != tenant) moved.error_ = Tenancy::foreign(tenant, named);
    return !moved.error_;
  };
  for_each_append(commit, [&](const PendingAppend& append) {
    const StreamName name{tenant, append.name.stream};
    put_fixed(moved.appends_, header_of(name, append.expect, append.count, append.segments.size()));
    name.put_prefix(moved.appends_);
    moved.appends_.append(append.segments);
    return admit(append.name.tenant);
  });
  for (const std::string* entries : {&commit.rows_, &commit.conditions_}) {
    for_each_entry(*entries, [&](PendingEntry entry) {
      if (entry.kind == Kind::no_match_at_all) entry.kind = Kind::no_match_in_tenant;
      if (admit(std::exchange(entry.tenant, tenant))) add_entry(moved, entry);
      return !moved.error_;
    });
  }
  STELA_TRY(moved.check());
  return moved;
}

Commit CommitCodec::with_contexts(const Commit& commit, Visitor<ContextView&> edit) {
  Commit edited = commit;
  edited.appends_.clear();
  for_each_append(commit, [&](const PendingAppend& append) {
    std::string segments;
    append.for_each_segment([&](const Segment& segment) {
      ContextView context = decode_context(segment.body);
      edit(context);
      std::string body;
      put_context(body, context);
      body.append(segment.body.substr(context_of_body(segment.body).size()));
      put_fixed(segments, static_cast<std::uint32_t>(segment.count));
      put_fixed(segments, static_cast<std::uint32_t>(body.size()));
      segments.append(body);
    });
    put_fixed(edited.appends_,
              header_of(append.name, append.expect, append.count, segments.size()));
    edited.appends_.append(append.prefix).append(segments);
    return true;
  });
  return edited;
}

Commit& Commit::append(std::string_view stream, Expect expect, EventSpan events,
                       const Context& context) {
  CommitCodec::append(*this, stream, expect, events, Scopes::completed(context));
  return *this;
}

Commit& Commit::put(TableName table, std::string_view key, std::string_view value) {
  return CommitCodec::add_entry(*this, entry_in(table, Kind::put, key, value));
}

Commit& Commit::erase(TableName table, std::string_view key) {
  return CommitCodec::add_entry(*this, entry_in(table, Kind::erase, key));
}

Commit& Commit::expect_row(TableName table, std::string_view key,
                           std::optional<std::string_view> value) {
  const Kind kind = value ? Kind::row_is : Kind::row_is_absent;
  return CommitCodec::add_entry(*this, entry_in(table, kind, key, value.value_or("")));
}

Commit& Commit::expect_rows(TableName table, KeyRange range, std::span<const Row> rows, Rest rest) {
  std::string encoded;
  put_text(encoded, range.from);
  for (const auto& [key, value] : rows) {
    put_text(encoded, key);
    put_text(encoded, value);
  }
  const Kind kind = rest == Rest::none ? Kind::rows_are : Kind::rows_start_with;
  return CommitCodec::add_entry(*this, entry_in(table, kind, range.prefix, encoded));
}

Commit& Commit::expect_no_match(const Query& query, Position after,
                                std::optional<std::string_view> tenant) {
  if (!tenant && !Scopes::tenant().empty()) tenant = Scopes::tenant();
  std::string encoded;
  put_varint(encoded, after.value);
  for (const QueryItem& item : query.items) {
    put_texts(encoded, item.types);
    put_texts(encoded, item.tags);
  }
  return CommitCodec::add_entry(*this,
                                {.kind = tenant ? Kind::no_match_in_tenant : Kind::no_match_at_all,
                                 .tenant = tenant.value_or(""),
                                 .value = encoded});
}

Result<void> Commit::check() const {
  if (error_) return *error_;
  return {};
}

void Commit::clear() {
  appends_.clear();
  rows_.clear();
  conditions_.clear();
  events_ = 0;
  has_chosen_ids_ = false;
  error_.reset();
}

}  // namespace stela
