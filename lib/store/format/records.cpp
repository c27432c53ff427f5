#include "store/format/records.hpp"

#include "base/errors.hpp"
#include "store/format/checksum.hpp"

namespace stela {
namespace {

using Seal = std::uint32_t;

/// Covers the number in the key too, so that a value under the wrong key fails.
Seal seal_of(std::string_view value, std::uint64_t key_number) {
  return static_cast<Seal>(checksum(value.substr(sizeof(Seal))) + key_number);
}

void seal(std::string& value, std::uint64_t key_number) {
  save(value.data(), seal_of(value, key_number));
}

/// A reader of what follows the seal, which has failed if the seal does not match.
ByteReader unseal(std::string_view value, std::uint64_t key_number) {
  ByteReader in(value);
  const auto stored = in.fixed<Seal>();
  if (!in.failed() && stored != seal_of(value, key_number)) in.fail();
  return in;
}

void put_origin(std::string& value, Time commit_time, std::uint64_t id_salt) {
  put_fixed(value, commit_time.time_since_epoch().count());
  put_fixed(value, id_salt);
}

Time read_time(ByteReader& in) { return Time(Time::duration(in.fixed<Time::rep>())); }

}  // namespace

void encode_stream_record(std::string& value, const Segment& segment) {
  // The bytes that vary come first, so that those that repeat compress as one match.
  value.assign(sizeof(Seal), 0);
  put_varint(value, segment.first_position.value);
  put_origin(value, segment.commit_time, segment.id_salt);
  put_varint(value, segment.count);
  value.append(segment.body);
  seal(value, segment.last_version().value);
}

bool decode_stream_record(Version last, std::string_view value, Segment& segment) {
  ByteReader in = unseal(value, last.value);
  segment.first_position = in.varint();
  segment.commit_time = read_time(in);
  segment.id_salt = in.fixed<std::uint64_t>();
  segment.count = in.varint();
  segment.first_version = last - segment.count + 1;
  segment.body = in.rest();
  return !in.failed() && segment.count >= 1 && segment.count <= last.value;
}

void encode_tag_record(std::string& value, const Segment& single, std::string_view event) {
  value.assign(sizeof(Seal), 0);
  put_varint(value, single.first_version.value);
  put_origin(value, single.commit_time, single.id_salt);
  put_text(value, single.name.tenant);
  put_text(value, single.name.stream);
  value.append(single.body).append(event);
  seal(value, single.first_position.value);
}

bool decode_tag_record(Position position, std::string_view value, Segment& single) {
  ByteReader in = unseal(value, position.value);
  single.first_position = position;
  single.count = 1;
  single.first_version = in.varint();
  single.commit_time = read_time(in);
  single.id_salt = in.fixed<std::uint64_t>();
  single.name = {.tenant = in.text(), .stream = in.text()};
  single.body = in.rest();
  return !in.failed();
}

Error damaged_stream_record(StreamName name, Version last) {
  return make_error(ErrorCode::damaged, "the record of {} that ends at version {} is damaged",
                    name.quoted(), last);
}

Error missing_version(StreamName name, Version version) {
  return make_error(ErrorCode::damaged, "version {} of {} is missing", version, name.quoted());
}

// A run's totals follow its segments, because they are known last.
constexpr std::size_t run_trailer_bytes = 4 * sizeof(std::uint64_t);

Result<Run> Run::decode(std::string_view key, std::string_view value) {
  if (key.size() != key_number_bytes) {
    return make_error(ErrorCode::damaged, "the outbox has a key that is no position");
  }
  Run run;
  run.head.position = sortable_suffix(key);
  ByteReader in = unseal(value, run.head.position.value);
  run.segments = in.bytes(in.rest().size() - run_trailer_bytes);
  run.head.commit_time = read_time(in);
  run.id_salt = in.fixed<std::uint64_t>();
  const auto count = in.fixed<std::uint64_t>();
  run.head.streams = in.fixed<std::uint64_t>();
  run.first = run.head.position - count + 1;
  if (in.failed() || count == 0 || count > run.head.position.value) return run.malformed();
  return run;
}

Error Run::malformed() const {
  return make_error(ErrorCode::damaged, "the outbox record that ends at position {} is damaged",
                    head.position);
}

bool Run::is_gap() const {
  return walk([](const Segment& segment) {
           return segment.is_removed() ? Walk::finished : Walk::stopped;
         }) == Walk::finished;
}

Segment stub_of(const Segment& removed) {
  Segment stub = removed;
  stub.first_version = 1;
  stub.count = removed.last_version().value;
  stub.first_position = removed.last_position() - (stub.count - 1);
  stub.id_salt = 0;
  stub.body = {};
  return stub;
}

void RunBuilder::add(const Segment& segment) {
  put_varint(value_, segment.count << 1 | (segment.ends_commit ? 1 : 0));
  put_varint(value_, segment.first_version.value);
  put_text(value_, segment.name.tenant);
  put_text(value_, segment.name.stream);
  put_text(value_, segment.body);
  count_ += segment.count;
}

std::string_view RunBuilder::finish(const Head& head, std::uint64_t id_salt) {
  put_origin(value_, head.commit_time, id_salt);
  put_fixed(value_, count_);
  put_fixed(value_, head.streams);
  seal(value_, head.position.value);
  return value_;
}

void RunBuilder::clear() {
  clear_scratch(value_);
  value_.append(sizeof(Seal), 0);
  count_ = 0;
}

}  // namespace stela
