#include "domain/snapshots.hpp"

#include "base/errors.hpp"
#include "base/log.hpp"
#include "store/format/checksum.hpp"

namespace stela::domain {
namespace {

struct Header {
  /// Of all that follows it.
  std::uint64_t checksum;
  std::uint64_t fold_id;
  std::uint64_t version;
};

std::uint64_t checksum_of_row(std::string_view row) {
  return checksum(row.substr(sizeof(Header::checksum)));
}

}  // namespace

// Nobody can be relied on to say that a fold has changed, so by default any new build has.
Snapshots::Snapshots(const detail::AggregateType& type, std::uint64_t every,
                     const std::string& program)
    : type_(type),
      every_(type.is_plain ? every : 0),
      fold_id_(checksum(type.snapshot_version ? std::to_string(*type.snapshot_version) : program)) {
}

std::string Snapshots::key_of(StreamName name) const { return ended(name.stream) + type_.cpp_name; }

Folded Snapshots::load(const Store& store, StreamName name) const {
  if (every_ == 0) return {};
  const auto stored = store.get({table, name.tenant}, key_of(name));
  if (!stored || !*stored) return {};
  const std::string& row = **stored;
  ByteReader in(row);
  const auto header = in.fixed<Header>();
  if (!in.failed() && header.checksum == checksum_of_row(row)) {
    if (header.fold_id != fold_id_) return {};
    Folded folded{type_.make(), header.version, header.version, in.rest().size()};
    if (folded.state->decode(in.rest())) return folded;
  }
  log(LogLevel::warning,
      fmt::format("ignoring the snapshot of {}, which is damaged or of another shape",
                  name.quoted()));
  return {};
}

Version Snapshots::version_of(std::string_view row) {
  return ByteReader(row).fixed<Header>().version;
}

bool Snapshots::is_due(const Folded& folded) const {
  // A large state waits longer, so that snapshots never cost much more than the events do.
  constexpr std::size_t bytes_per_event = 256;
  const std::uint64_t events = folded.version.value - folded.snapshot.value;
  return every_ != 0 && events >= std::max(every_, folded.measured_bytes / bytes_per_event);
}

void Snapshots::take(Folded& folded, StreamName name, Commit& commit) const {
  std::string row;
  put_fixed(row, Header{0, fold_id_, folded.version.value});
  folded.state->encode(row);
  save(row.data(), checksum_of_row(row));
  folded.snapshot = folded.version;
  if (row.size() <= limits::payload_bytes) commit.put({table, name.tenant}, key_of(name), row);
}

}  // namespace stela::domain
