#include <stela/domain/unit_of_work.hpp>

#include "base/errors.hpp"
#include "domain/async_work.hpp"
#include "domain/work.hpp"

namespace stela {
namespace {

Result<void> set_row(detail::Work& work, std::string_view table, std::string_view key,
                     std::optional<std::string_view> value) {
  return work.rows().set(STELA_TRY(work.table(table)), key, value);
}

}  // namespace

UnitOfWork::UnitOfWork(const Store& store) : work_(std::make_unique<detail::Work>(store)) {}
UnitOfWork::UnitOfWork(UnitOfWork&&) noexcept = default;
UnitOfWork& UnitOfWork::operator=(UnitOfWork&&) noexcept = default;
UnitOfWork::~UnitOfWork() = default;

Result<std::shared_ptr<detail::Instance>> UnitOfWork::load_instance(
    const detail::AnyRepository& repository, std::string_view id) {
  return work_->load(repository, id);
}

void UnitOfWork::save(const detail::AnyLoaded& loaded) {
  work_->fail_unless(work_->adopt(loaded.instance()));
}

void UnitOfWork::append(std::string_view stream, Expect expect, EventSpan events) {
  work_->append(stream, expect, events);
}

void UnitOfWork::publish(const Event& message, std::string_view key) {
  append("message-" + std::string(key.empty() ? message.type : key), Expect::any, message);
}

Result<Version> UnitOfWork::read_stream(std::string_view stream, const FallibleVisitor& visit,
                                        const Upcasters& upcasters) {
  return work_->read(stream, visit, upcasters);
}

Result<void> UnitOfWork::read_query(const Query& query, const FallibleVisitor& visit,
                                    const Upcasters& upcasters) {
  return work_->read(query, visit, upcasters);
}

Result<std::optional<std::string>> UnitOfWork::get(std::string_view table, std::string_view key) {
  return work_->rows().get(STELA_TRY(work_->table(table)), key);
}

Result<void> UnitOfWork::scan(std::string_view table, KeyRange range, RowVisitor visit) {
  return work_->rows().scan(STELA_TRY(work_->table(table)), range, visit);
}

void UnitOfWork::put(std::string_view table, std::string_view key, std::string_view value) {
  work_->fail_unless(set_row(*work_, table, key, value));
}

void UnitOfWork::erase(std::string_view table, std::string_view key) {
  work_->fail_unless(set_row(*work_, table, key, std::nullopt));
}

void UnitOfWork::rewrite(std::string_view table, std::string_view key, Change change) {
  const Result<TableName> name = work_->table(table);
  work_->fail_unless(name ? work_->rows().rewrite(*name, key, change) : name.error());
}

void UnitOfWork::fail(Error error) { work_->fail(std::move(error)); }

std::uint32_t UnitOfWork::attempt() const { return work_->attempt(); }

Result<Position> UnitOfWork::commit(std::optional<Durability> durability) {
  if (!work_->is_managed()) return work_->commit(*this, durability);
  Error error{ErrorCode::bad_input, "a handler or a transaction's body cannot commit its own work"};
  fail(error);
  return error;
}

Result<Position> transact(const Store& store, const TransactionBody& body,
                          TransactOptions options) {
  UnitOfWork unit(store);
  return detail::Work::of(unit).transact(unit, [&] { return body(unit); }, options);
}

Result<void> transact_async(const Store& store, TransactionBody body,
                            std::function<void(Result<Position>)> done, TransactOptions options) {
  return domain::submit_work(store, {}, std::move(body), std::move(done), options);
}

}  // namespace stela
