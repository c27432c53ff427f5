#include "store/writer.hpp"

#include "base/errors.hpp"
#include "base/log.hpp"
#include "store/commit/group_writer.hpp"
#include "store/database/memory_plan.hpp"
#include "store/files/writer_files.hpp"
#include "store/opening.hpp"
#include "store/removal/removed.hpp"
#include "store/repair/identity_copy.hpp"

namespace stela {

Result<std::unique_ptr<Writer>> Writer::open(const std::string& folder, const StoreOptions& options,
                                             const std::shared_ptr<rocksdb::FileSystem>& base,
                                             Publisher& publisher) {
  auto writer = std::make_unique<Writer>();
  STELA_TRY(writer->recover(folder, options, base, publisher));
  return writer;
}

Writer::Writer() = default;
Writer::~Writer() = default;

Result<void> Writer::recover(const std::string& folder, const StoreOptions& options,
                             const std::shared_ptr<rocksdb::FileSystem>& base,
                             Publisher& publisher) {
  ClaimedFolder claim = STELA_TRY(claim_folder(*base, folder, options));
  const Mark mark = claim.mark;
  const auto files = STELA_TRY(WriterFiles::open(base, folder, std::move(claim)));
  const auto role = mark.created ? Database::Role::writer : Database::Role::creator;
  auto database = Database::open(folder, role, files, options.memory_budget);
  // For some flaws of a table file, RocksDB names only the manifest that lists it.
  if (!database && database.error().code == ErrorCode::damaged && files->recovered_manifest() &&
      database.error().message.find(".sst") == std::string::npos) {
    STELA_TRY(check_table_contents(files->recovered_manifest()->tables()));
  }
  database_ = STELA_TRY(std::move(database));
  files_ = files.get();

  const Head head = STELA_TRY(read_checked_head(*database_, mark, files->recovered_log()));
  if (!mark.created) STELA_TRY(create_identity(options.source));
  identity_ = STELA_TRY(read_identity(*database_));
  if (!options.source.empty() && options.source != identity_.source) {
    return make_error(ErrorCode::bad_input, "the store's source is fixed as \"{}\", not \"{}\"",
                      identity_.source, options.source);
  }
  if (const auto cut = files->recovered_log().describe_cut()) {
    log(LogLevel::warning,
        fmt::format("the log was cut {}, where an unsynced write was incomplete; "
                    "the store continues from position {}",
                    *cut, head.position));
  }
  // Recovery has moved what the log held into synced table files.
  files->mark().note_synced({head.position, database_->sequence(), {}});
  if (mark.bypasses_log()) STELA_TRY(files->mark().set_bypassing(false));
  files->finish_recovery();
  salvage::keep_identity_copy(folder, identity_);

  publisher.set_removed(STELA_TRY(Removed::read(*database_)).through);
  publisher.publish(head);
  const View view{*database_, identity_, head.position};
  auto ids = STELA_TRY(ChosenIds::open(view));
  auto indexes = STELA_TRY(IndexWriter::resume(view));
  const MemoryPlan plan{options.memory_budget};
  auto heads = STELA_TRY(StreamHeads::open(view, head.streams, plan.stream_heads_bytes()));
  groups_ = std::make_unique<GroupWriter>(
      view, *files, publisher,
      GroupWriter::Parts{.heads = std::move(heads),
                         .ids = std::move(ids),
                         .indexes = std::move(indexes),
                         .disk = DiskGuard(folder, options, *database_),
                         .clock = options.clock});
  queue_.emplace(options, *groups_);
  return {};
}

Result<void> Writer::create_identity(const std::string& source) {
  const Uuid id = Uuid::random();
  STELA_TRY(write_identity({id, source.empty() ? Identity::default_source(id.str()) : source}));
  files_->mark().note_synced({0, database_->sequence(), files_->log_end()});
  return files_->mark().finish_creation();
}

Result<void> Writer::write_identity(const Identity& identity) {
  rocksdb::WriteBatch batch;
  database_->put(batch, Family::tables, row_key(Identity::table, {}, Identity::row),
                 identity.encode());
  return database_->write(batch, Logging::synced_first);
}

HookList& Writer::hooks() { return groups_->hooks(); }

Result<Position> Writer::sync() { return groups_->sync(); }

void Writer::await_events_of_rows() const { groups_->await_events_of_rows(); }

bool Writer::knows_version(StreamName name, Version version) const {
  return groups_->heads().is_at(name.prefix(), version);
}

Result<void> Writer::close(Deadline deadline) {
  database_->cancel_compacting();
  queue_->close(deadline);
  std::ignore = files_->drop_spares();  // or else the next opening does
  Result<void> closed = put_away(deadline);
  Result<void> marked = files_->mark().flush();
  database_.reset();
  return closed ? marked : closed;
}

Result<void> Writer::put_away(Deadline deadline) {
  STELA_TRY(groups_->check_usable());
  STELA_TRY(groups_->sync());
  // The rest only makes the next opening quick.
  const auto has_time = [&] { return std::chrono::steady_clock::now() < deadline; };
  if (has_time()) STELA_TRY(database_->flush());
  return has_time() ? database_->merge_small_files() : Result<void>();
}

}  // namespace stela
