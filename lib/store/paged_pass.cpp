#include "store/paged_pass.hpp"

#include "store/engine.hpp"
#include "store/read/pass_helper.hpp"

namespace stela {
namespace {

ReadAhead::Lender lender_of(Engine& engine) {
  return [&engine](Visitor<RunCursor&> use) {
    // If the store has closed, the next read says so.
    std::ignore = engine.with_view([&](const View& view) {
      RunCursor cursor(view.database, Access::sweep);
      use(cursor);
      return Result<void>();
    });
  };
}

}  // namespace

PagedPass::PagedPass(Store store)
    : store_(std::move(store)),
      helper_(std::make_unique<PassHelper>(
          [&engine = Engine::of(store_)] { return lender_of(engine); }, /*is_eager=*/true)) {}

PagedPass::~PagedPass() = default;

Result<Position> PagedPass::read(const ReadAll& selection, EventVisitor visit) {
  const std::uint64_t rewrites = Engine::of(store_).publisher().rewrites();
  if (std::exchange(rewrites_, rewrites) != rewrites) helper_->forget();
  Result<Position> examined = read_all_helped(store_, selection, visit, helper_.get());
  helper_->rest_if_done();
  return examined;
}

}  // namespace stela
