#include "removal/requests.hpp"

#include <algorithm>

#include <simdjson.h>
#include <xxhash.h>

#include <stela/domain/table.hpp>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "store/tables.hpp"

namespace stela::removal {
namespace {

constexpr TableName requests_table = global_table("stela.erasures");
constexpr TableName unfinished_table = global_table("stela.erasing");
constexpr std::string_view only_files = "files";

Result<Request> decode(std::string_view row) {
  if (Request request; detail::decode_plain(row, request)) return request;
  return make_error(ErrorCode::damaged, "the record of an erasure is malformed");
}

}  // namespace

std::string Request::digest_of(std::string_view tag) const {
  std::string digest;
  put_fixed(digest,
            XXH3_128bits_withSeed(tag.data(), tag.size(), XXH3_64bits(id.data(), id.size())));
  return digest;
}

bool Request::selects(const EventView& event) const {
  if (event.context.tenant != tenant) return false;
  if (whole_tenant) return true;
  if (!tag_digest.empty()) {
    return std::ranges::any_of(event.tags, [&](auto tag) { return digest_of(tag) == tag_digest; });
  }
  const auto range =
      std::ranges::lower_bound(versions, event.version.value, {}, &Versions::value_type::second);
  return std::ranges::binary_search(streams, event.stream) &&
         (versions.empty() || (range != versions.end() && range->first <= event.version.value));
}

void add_request(Commit& commit, const Request& request) {
  commit.put(requests_table, request.id, detail::encode_plain(request));
  commit.put(unfinished_table, request.id, "");
}

Result<Unfinished> Unfinished::of(const Store& store) {
  Unfinished unfinished;
  const auto add = [&](std::string_view id, std::string_view stage) -> Result<void> {
    if (stage == only_files) {
      unfinished.unpurged.emplace_back(id);
    } else {
      const auto row = STELA_TRY(store.get(requests_table, id));
      unfinished.requests.push_back(STELA_TRY(decode(row.value_or(""))));
    }
    return {};
  };
  STELA_TRY(for_each_row(store, unfinished_table, {}, add));
  return unfinished;
}

Result<bool> has_unfinished_erasure(const Store& store) {
  bool found = false;
  STELA_TRY(store.scan(unfinished_table, {}, [&](std::string_view, std::string_view) {
    found = true;
    return false;
  }));
  return found;
}

Result<void> restart_unfinished(const Store& store) {
  Commit commit;
  for (const std::string& id : STELA_TRY(keys_of(store, unfinished_table))) {
    // If a repair has lost the request, only the purge can still be done.
    commit.put(unfinished_table, id, STELA_TRY(store.get(requests_table, id)) ? "" : only_files);
    STELA_TRY(write_if_large(store, commit));
  }
  STELA_TRY(store.commit(commit, Durability::durable));
  return {};
}

void mark_unpurged(Commit& commit, std::string_view id) {
  commit.put(unfinished_table, id, only_files);
}

void mark_finished(Commit& commit, std::string_view id) { commit.erase(unfinished_table, id); }

std::vector<Event> notices_of(const Versions& versions) {
  constexpr std::size_t most_bytes = 64 << 10;
  std::vector<Event> notices;
  for (const auto& [first, last] : versions) {
    const bool is_first = notices.empty() || notices.back().data.size() > most_bytes;
    if (is_first) notices.push_back({std::string(erasure_type), R"({"versions":[)"});
    notices.back().data += fmt::format("{}[{},{}]", is_first ? "" : ",", first, last);
  }
  for (Event& notice : notices) notice.data += "]}";
  return notices;
}

Result<Versions> versions_in_notice(std::string_view payload) {
  const Error malformed{ErrorCode::bad_input, "its payload lists no rising ranges of versions"};
  simdjson::dom::parser parser;
  simdjson::dom::array ranges;
  if (parser.parse(payload.data(), payload.size())["versions"].get(ranges)) return malformed;
  Versions versions;
  for (const auto range : ranges) {
    const std::uint64_t before = versions.empty() ? 0 : versions.back().second;
    auto& [first, last] = versions.emplace_back();
    if (range.at(0).get(first) || range.at(1).get(last) || first <= before || last < first) {
      return malformed;
    }
  }
  if (versions.empty()) return malformed;
  return versions;
}

Result<std::string> export_erasures(const Store& store) {
  std::string exported;
  STELA_TRY(store.scan(requests_table, {},
                       [&](std::string_view, std::string_view row) { put_text(exported, row); }));
  return exported;
}

Result<std::vector<Request>> requests_in(std::string_view exported) {
  std::vector<Request> requests;
  for (ByteReader in(exported); !in.at_end();) requests.push_back(STELA_TRY(decode(in.text())));
  return requests;
}

Result<void> import_requests(const Store& store, std::string_view exported) {
  Commit commit;
  for (const Request& request : STELA_TRY(requests_in(exported))) {
    if (STELA_TRY(store.get(requests_table, request.id))) continue;
    add_request(commit, request);
    STELA_TRY(write_if_large(store, commit));
  }
  STELA_TRY(store.commit(commit, Durability::durable));
  return {};
}

}  // namespace stela::removal
