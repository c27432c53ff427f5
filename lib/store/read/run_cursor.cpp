#include "store/read/run_cursor.hpp"

#include "base/errors.hpp"

namespace stela {

Result<const Run*> RunCursor::at(Position position) {
  if (run_ && position >= run_->first && position <= run_->head.position) return &*run_;
  if (run_ && position == run_->head.position + 1) {
    cursor_.next();
  } else if (run_ && position == run_->first - 1) {
    cursor_.previous();
  } else {
    cursor_.seek(key_.at(position.value));
  }
  run_.reset();
  if (cursor_.valid()) {
    run_ = STELA_TRY(Run::decode(cursor_.key(), cursor_.value()));
    if (position >= run_->first && position <= run_->head.position) return &*run_;
  }
  STELA_TRY(cursor_.status());
  return make_error(ErrorCode::damaged, "position {} is missing from the outbox", position);
}

Result<Head> read_head(const Database& database) {
  Cursor cursor = database.cursor(Family::outbox);
  cursor.seek_last();
  STELA_TRY(cursor.status());
  if (!cursor.valid()) return Head{};
  return STELA_TRY(Run::decode(cursor.key(), cursor.value())).head;
}

}  // namespace stela
