#include "store/commit_codec.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "store/records.hpp"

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
                                   std::string_view stream, const Context& context) {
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

void keep_error(std::optional<Error>& kept, Result<void> result) {
  if (!result) kept = std::move(result).error();
}

}  // namespace

Result<void> CommitCodec::add_append(Commit& commit, std::string_view stream, Expect expect,
                                     EventSpan events, const Context& context) {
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
  save(&out[header_at],
       AppendHeader{.lowest = expect.lowest.value,
                    .highest = expect.highest.value,
                    .count = static_cast<std::uint32_t>(events.size()),
                    .segment_bytes = static_cast<std::uint32_t>(out.size() - segments_at),
                    .tenant_bytes = static_cast<std::uint32_t>(name.tenant.size()),
                    .stream_bytes = static_cast<std::uint32_t>(stream.size())});
  commit.events_ += events.size();
  commit.has_chosen_ids_ |=
      std::ranges::any_of(events, [](const Event& event) { return !event.id.empty(); });
  return {};
}

Result<void> CommitCodec::add_row(Commit& commit, std::string_view table, std::string_view key,
                                  std::optional<std::string_view> value) {
  STELA_TRY(check_name("table name", table));
  if (table == Identity::table)
    return make_error(ErrorCode::bad_input, "the table {} cannot be changed", table);
  STELA_TRY(check_size(commit.bytes() + table.size() + key.size() + value.value_or("").size()));
  put_text(commit.rows_, row_key(table, key));
  put_fixed(commit.rows_, value.has_value());
  if (value) put_text(commit.rows_, *value);
  return {};
}

Commit& Commit::append(std::string_view stream, Expect expect, EventSpan events,
                       const Context& context) {
  if (!error_) keep_error(error_, CommitCodec::add_append(*this, stream, expect, events, context));
  return *this;
}

Commit& Commit::put(std::string_view table, std::string_view key, std::string_view value) {
  if (!error_) keep_error(error_, CommitCodec::add_row(*this, table, key, value));
  return *this;
}

Commit& Commit::erase(std::string_view table, std::string_view key) {
  if (!error_) keep_error(error_, CommitCodec::add_row(*this, table, key, std::nullopt));
  return *this;
}

Result<void> Commit::check() const {
  if (error_) return *error_;
  return {};
}

void Commit::clear() {
  appends_.clear();
  rows_.clear();
  events_ = 0;
  has_chosen_ids_ = false;
  error_.reset();
}

}  // namespace stela
