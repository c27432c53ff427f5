#include <stela/follow/follow.hpp>
#include <stela/transport/url.hpp>

#include "base/errors.hpp"
#include "commands.hpp"
#include "operations/json_object.hpp"
#include "operations/reports.hpp"
#include "signals.hpp"

namespace stela::cli {
namespace {

Result<std::shared_ptr<Source>> topic_at(const std::string& url, const Membership& membership) {
  return follower_source_for(url, membership, all_url_schemes());
}

std::string summary_of(const Followed& followed) {
  std::string text = fmt::format("Stored {}", counted(followed.stored, "event"));
  if (followed.placeholders != 0) {
    text +=
        fmt::format(", with {} for skipped ones", counted(followed.placeholders, "placeholder"));
  }
  if (followed.repeated != 0)
    text += fmt::format("; dropped {}", counted(followed.repeated, "repeat"));
  if (followed.ignored != 0) {
    text += fmt::format("; ignored {} from no store", counted(followed.ignored, "message"));
  }
  return text + '.';
}

}  // namespace

Result<void> ConsumeCommand::run(Invocation& call) const {
  // A mistake in the URL should not leave a new store behind.
  STELA_TRY(STELA_TRY(topic_at(url, Membership::broadcast()))->open());
  const Store store = STELA_TRY(advise_if_locked(
      call.open(OpenMode::create),
      "a follower must be its store's only writer, so stop that process or choose another folder"));
  const auto source =
      STELA_TRY(topic_at(url, group.empty() ? follower_group(store) : Membership::group(group)));
  const Followed followed =
      STELA_TRY(follow(store, source, {.drain = drain, .stop = stop_on_signal()}));
  call.out.line(call.json ? to_json(followed) : summary_of(followed));
  STELA_TRY(store.close());
  if (!drain || followed.finished) return {};
  return make_error(ErrorCode::io, "interrupted before the topic was drained");
}

Result<void> PromoteCommand::run(Invocation& call) const {
  const StoreInfo info = STELA_TRY(advise_if_locked(
      promote(call.store_path, {.source = source, .lock_timeout = call.lock_timeout}),
      "a promotion changes the store's identity, so stop that process first"));
  if (call.json) {
    call.out.line(JsonObject()
                      .text("id", info.id)
                      .text("source", info.source)
                      .number("epoch", info.epoch)
                      .number("forked_after", info.forked_after.value)
                      .number("position", info.position.value)
                      .str());
  } else {
    call.out.line(fmt::format("The store is now {} in epoch {}, and takes over after position {}.",
                              info.id, info.epoch, info.forked_after));
    if (info.position < info.forked_after) {
      call.out.line(fmt::format("It lacks {} of its primary before that position.",
                                counted(info.forked_after.value - info.position.value, "event")));
    }
  }
  return {};
}

}  // namespace stela::cli
