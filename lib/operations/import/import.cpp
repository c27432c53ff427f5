#include "operations/import/import.hpp"

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/text.hpp"
#include "operations/import/derived_ids.hpp"
#include "operations/import/piece_writer.hpp"

namespace stela {
namespace {

/// How much input is read between reports of progress, and held in memory.
constexpr std::size_t stride_bytes = 4 << 20;

Result<void> check_options(const ImportOptions& options) {
  const ImportFields& fields = options.fields;
  if (fields.stream.empty() != fields.type.empty()) {
    return make_error(ErrorCode::bad_input,
                      "give both --stream and --type, or neither to import CloudEvents");
  }
  if (fields.stream.empty() && !(fields.time.empty() && fields.id.empty())) {
    return make_error(ErrorCode::bad_input,
                      "--time and --id need --stream and --type; CloudEvents have their own");
  }
  if (fields.time.empty() && !(options.timezone.empty() && options.time_format.empty())) {
    return make_error(ErrorCode::bad_input, "--timezone and --time-format need --time");
  }
  return check_context(Context{.tenant = options.tenant});
}

IdOrigin id_origin_of(const Input& input, const ImportFields& fields) {
  if (fields.stream.empty() || !fields.id.empty()) return IdOrigin::input;
  return input.file_name().empty() ? IdOrigin::store : IdOrigin::derived;
}

}  // namespace

Import::Import(Input input, ImportOptions options, TimeReader times)
    : input_(std::move(input)),
      options_(std::move(options)),
      times_(std::move(times)),
      id_origin_(id_origin_of(input_, options_.fields)) {}

template <class Visit>
Result<void> Import::for_each_record(std::string_view stage, const StageProgress& progress,
                                     Visit visit) {
  const auto reader = STELA_TRY(open_records(input_, options_.fields));
  DerivedIds ids(input_.file_name());
  Record record;
  const auto step = [&](std::size_t index) -> Result<bool> {
    if (!STELA_TRY(reader->next(record))) return false;
    if (id_origin_ == IdOrigin::derived) ids.next(record.fingerprint, record.event.id);
    if (index == skipped_.size()) skipped_.push_back(false);
    if (skipped_[index]) return true;
    STELA_TRY(complete(record));
    STELA_TRY(visit(record, index));
    return true;
  };
  for (std::size_t index = 0, next_report = 0;; ++index) {
    const Result<bool> more = step(index);
    if (!more) return input_.locate(record.offset, more.error());
    if (!*more) return {};
    if (record.offset < next_report) continue;
    next_report = record.offset + stride_bytes;
    input_.release_memory();
    const double done =
        static_cast<double>(record.offset) / static_cast<double>(input_.text().size());
    if (!progress(stage, done)) return Error{ErrorCode::cancelled, "interrupted"};
  }
}

Result<void> Import::complete(Record& record) {
  if (!options_.fields.time.empty()) {
    record.event.time = STELA_TRY(times_.read(record.time_text, record.offset));
  }
  std::string& tenant = record.context.tenant;
  if (options_.tenant.empty() || tenant == options_.tenant) return {};
  if (!tenant.empty()) {
    return make_error(ErrorCode::bad_input, "the event's tenant is {}, but --tenant is {}",
                      excerpt(tenant), excerpt(options_.tenant));
  }
  tenant = options_.tenant;
  return {};
}

Result<Import> Import::check(const std::string& path, ImportOptions options,
                             const StageProgress& progress) {
  STELA_TRY(check_options(options));
  TimeReader times = STELA_TRY(TimeReader::create(options));
  Input input = STELA_TRY(Input::open(path, options.encoding));
  Import checked(std::move(input), std::move(options), std::move(times));
  STELA_TRY(checked.check_records(progress));
  return checked;
}

Result<void> Import::check_records(const StageProgress& progress) {
  RepeatFinder repeats(input_, STELA_TRY(open_records(input_, options_.fields)), options_.tenant);
  Commit trial;
  STELA_TRY(for_each_record(
      "checking", progress, [&](const Record& record, std::size_t index) -> Result<void> {
        trial.clear();
        STELA_TRY(trial.append(record.stream, Expect::any, record.event, record.context).check());
        STELA_TRY(schemas_.check(record));
        if (id_origin_ == IdOrigin::input && STELA_TRY(repeats.is_repeat(record))) {
          skipped_[index] = true;
          ++summary_.duplicates;
        }
        return {};
      }));
  return times_.check_order(input_);
}

Result<void> Import::skip_stored(const Store& store, const StageProgress& progress) {
  if (id_origin_ == IdOrigin::store || store.position() == Position(0)) return {};
  StoredFinder stored(store, id_origin_);
  return for_each_record("comparing", progress,
                         [&](const Record& record, std::size_t index) -> Result<void> {
                           if (STELA_TRY(stored.is_stored(record))) {
                             skipped_[index] = true;
                             ++summary_.already_stored;
                           }
                           return {};
                         });
}

Result<ImportSummary> Import::commit_to(const Store& store, const StageProgress& progress) && {
  PieceWriter writer(store);
  return std::move(*this).commit_through(store, writer, progress);
}

Result<ImportSummary> Import::commit_through(const Store& store, ImportTarget& writer,
                                             const StageProgress& progress) && {
  if (schemas_.has_unchecked()) {
    STELA_TRY(schemas_.complete_from(store));
    STELA_TRY(for_each_record("checking", progress, [&](const Record& record, std::size_t) {
      return schemas_.check_data(record);
    }));
  }
  STELA_TRY(skip_stored(store, progress));
  STELA_TRY(writer.add_schemas(schemas_.histories()));
  const std::uint64_t wanted = skipped_.size() - summary_.skipped();
  std::optional<Error> failure;
  // A failed commit is no fault of the record that filled the piece, so it gets no line.
  const Result<void> read =
      for_each_record("importing", progress, [&](const Record& record, std::size_t) {
        Result<void> added = writer.add(record);
        if (!added) failure = added.error();
        return added;
      });
  if (!failure) {
    if (const Result<void> finished = writer.finish(); !finished) failure = finished.error();
  }
  if (!failure && !read) failure = read.error();
  if (failure) {
    return make_error(failure->code, "{}; the first {} of {} new events were stored{}",
                      failure->message, writer.stored(), wanted,
                      id_origin_ == IdOrigin::store ? "" : ", and importing again adds the rest");
  }
  summary_.imported = writer.stored();
  summary_.position = STELA_TRY(store.refresh());
  return summary_;
}

}  // namespace stela
