#include "consume/projection/build.hpp"

#include "base/erased.hpp"
#include "base/guarded.hpp"
#include "store/companion.hpp"
#include "store/database/give_way.hpp"
#include "store/read/query.hpp"
#include "store/tables.hpp"

namespace stela::consume {
namespace {

constexpr std::size_t cache_bytes = 16 << 20;
/// What one event or one inline commit may bring the cache to, and still fit in a commit.
constexpr std::size_t most_bytes = 48 << 20;
/// So that a long build can be stopped, and takes turns with the live one.
constexpr std::uint64_t events_between_pauses = 1 << 16;
constexpr std::uint64_t events_between_offers = 128;

}  // namespace

Build::Build(const Store& store, BuildId id, const BuildRecord& record,
             ProjectionDefinition definition, Upcasters upcasters)
    : store_(store),
      id_(id),
      record_{.version = definition.version, .position = record.position},
      saved_(record.error.empty()),
      definition_(std::move(definition)),
      upcasters_(std::move(upcasters)),
      selection_{.types = upcasters_.stored_types(definition_.types), .skip_removed = true},
      rows_(store),
      table_(table_prefix(id)),
      table_prefix_bytes_(table_.size()) {}

bool Build::is_full() const { return rows_.bytes() > cache_bytes; }

Result<bool> Build::advance(std::size_t most_changes, Visitor<> proceed) {
  const Position last = store_.position();
  std::uint64_t events = 0;
  GiveWay give_way;
  STELA_TRY(read(last, [&] {
    if (++events % events_between_offers == 0) give_way.offer();
    return rows_.changed_rows() < most_changes && !is_full() &&
           (events % events_between_pauses != 0 || proceed());
  }));
  if (position() < last && !is_full()) {
    STELA_TRY(read(STELA_TRY(end_of_commit(store_, position())), [&] { return !is_full(); }));
  }
  return position() >= last;
}

Result<void> Build::read(Position last, Visitor<> wants_more) {
  if (last <= position()) return {};
  saved_ = false;
  selection_.from = position() + 1;
  selection_.to = last;
  Result<void> applied;
  const Position examined = STELA_TRY(store_.read_all(selection_, [&](const EventView& event) {
    applied = apply_selected(event);
    applied ? keep() : revert();
    record_.position = applied ? event.position : event.position - 1;
    return applied && wants_more();
  }));
  if (applied) record_.position = examined;
  return applied;
}

Result<void> Build::save() {
  Commit commit;
  rows_.take_changes(commit);
  record_.torn = false;
  put_build(commit, id_, record_);
  STELA_TRY(store_.commit(commit, Durability::buffered));
  saved_ = true;
  rows_written();
  return {};
}

Result<void> Build::save_in_pieces() {
  Commit commit;
  record_.torn = true;
  put_build(commit, id_, record_);
  Result<void> written;
  rows_.take_changes(commit, [&] {
    if (written) written = write_if_large(store_, commit);
  });
  STELA_TRY(written);
  STELA_TRY(store_.commit(commit, Durability::buffered));
  return save();
}

void Build::note_error(const Error& error) { record_.error = error.message; }

Result<void> Build::apply(const EventView& event) {
  if (!has_type_and_tags(event, selection_.types, {})) return {};
  return apply_selected(event);
}

Result<void> Build::apply_selected(const EventView& event) {
  // One that takes every type is built as if erased events had never been, and cannot refuse a
  // notice.
  if (selection_.types.empty() && !is_erasable(event)) return {};
  tenant_ = event.context.tenant;
  const auto applied = result_of("it", [&]() -> Result<void> {
    if (upcasters_.is_current(event)) return apply_current(event);
    for (const EventView& current : STELA_TRY(upcasters_.upcast(event))) {
      STELA_TRY(apply_current(current));
    }
    return {};
  });
  if (!applied) fail(applied.error());
  if (rows_.bytes() > most_bytes) {
    fail(make_error(ErrorCode::limit_exceeded, "it uses more than {} bytes of rows at once",
                    most_bytes));
  }
  if (!failure_) return {};
  Error error = *std::exchange(failure_, std::nullopt);
  // Running the command again would not help.
  if (error.code == ErrorCode::conflict) error.code = ErrorCode::handler_failed;
  return located(fmt::format("the projection \"{}\" failed on the {} at position {}",
                             definition_.name, event.type, event.position),
                 std::move(error));
}

Result<void> Build::apply_current(const EventView& event) {
  if (!upcasters_.empty() && !has_type_and_tags(event, definition_.types, {})) return {};
  const auto scope = ContextScope::caused_by(event);
  return definition_.apply(event, *this);
}

void Build::write_rows(Commit& rows, Position last) {
  record_.position = last;
  saved_ = false;
  if (!has_changed_rows()) return;  // taking those events again would change nothing again
  saved_ = true;
  rows_.take_changes(rows);
  put_build(rows, id_, record_);
}

void Build::rows_written() {
  if (is_full()) rows_.clear();
}

TableName Build::name_of(std::string_view table) {
  table_.resize(table_prefix_bytes_);
  return {table_.append(table), tenant_};
}

Result<std::optional<std::string>> Build::get(std::string_view table, std::string_view key) {
  return rows_.get(name_of(table), key);
}

Result<void> Build::scan(std::string_view table, KeyRange range, RowVisitor visit) {
  const std::string name(name_of(table).name);  // the visitor may name other tables
  return rows_.scan({name, tenant_}, range, visit);
}

void Build::set(std::string_view table, std::string_view key,
                std::optional<std::string_view> value) {
  if (auto written = rows_.set(name_of(table), key, value); !written)
    fail(std::move(written).error());
}

void Build::put(std::string_view table, std::string_view key, std::string_view value) {
  set(table, key, value);
}

void Build::erase(std::string_view table, std::string_view key) { set(table, key, std::nullopt); }

void Build::rewrite(std::string_view table, std::string_view key, Change change) {
  if (auto done = rows_.rewrite(name_of(table), key, change); !done) fail(std::move(done).error());
}

void Build::fail(Error error) {
  if (!failure_) failure_ = std::move(error);
}

}  // namespace stela::consume
