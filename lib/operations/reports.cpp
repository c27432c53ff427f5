#include "operations/reports.hpp"

#include <array>

#include "operations/json_object.hpp"

namespace stela {
namespace {

std::string send_json(const Service::Send& send) {
  return JsonObject().text("name", send.name).number("wait_ms", send.wait.count()).str();
}

}  // namespace

std::string to_json(const Appended& appended) {
  return JsonObject()
      .number("position", appended.position.value)
      .number("version", appended.version.value)
      .flag("repeated", appended.repeated)
      .str();
}

std::string to_json(const ImportSummary& summary) {
  return JsonObject()
      .number("imported", summary.imported)
      .number("skipped", summary.skipped())
      .number("already_stored", summary.already_stored)
      .number("duplicates", summary.duplicates)
      .number("position", summary.position.value)
      .str();
}

std::string to_json(const StreamView& stream) {
  return JsonObject()
      .text("stream", stream.name)
      .text("tenant", stream.tenant)
      .number("version", stream.version.value)
      .number("removed", stream.removed.value)
      .number("position", stream.position.value)
      .time("commit_time", stream.commit_time)
      .str();
}

std::string to_json(const StoreStatus& status) {
  return JsonObject()
      .text("id", status.store.id)
      .text("source", status.store.source)
      .number("format", status.store.format)
      .number("position", status.store.position.value)
      .number("removed", status.removed)
      .number("streams", status.store.streams)
      .time("commit_time", status.store.commit_time)
      .raw("relays", json_list(status.relays, to_json))
      .raw("projections", json_list(status.projections, to_json))
      .raw("service", to_json(status.service))
      .raw("problems", json_list(diagnose(status), to_json))
      .str();
}

std::string to_json(const Service& service) {
  constexpr std::array contacts{"none", "answers", "silent", "unreachable"};
  return JsonObject()
      .text("state", contacts.at(static_cast<std::size_t>(service.contact)))
      .text("process", service.process)
      .text("write_error", service.write_error)
      .text("disk_error", service.disk_error)
      .number("commit_wait_ms", service.commit_wait.count())
      .raw("source_errors", json_texts(service.source_errors))
      .raw("follower_errors", json_texts(service.follower_errors))
      .raw("running", json_texts(service.running))
      .raw("sends", json_list(service.sends, send_json))
      .str();
}

std::string to_json(const Problem& problem) {
  return JsonObject()
      .text("severity", problem.severity == Severity::error ? "error" : "warning")
      .text("kind", problem.kind)
      .text("text", problem.text)
      .text("run", problem.run)
      .str();
}

std::string to_json(const AuditEntry& entry) {
  return JsonObject()
      .time("time", entry.time)
      .text("who", entry.who)
      .text("action", entry.action)
      .text("target", entry.target)
      .str();
}

std::string to_json(const Verified& verified) {
  return JsonObject()
      .flag("ok", true)
      .number("events", verified.events)
      .number("streams", verified.streams)
      .str();
}

std::string to_json(const RelayStatus& relay) {
  return JsonObject()
      .text("name", relay.name)
      .text("transport", relay.destination.kind)
      .text("topic", relay.destination.topic)
      .number("cursor", relay.cursor.value)
      .number("pending", relay.pending)
      .number("retrying", relay.retrying)
      .number("held", relay.held)
      .number("dead", relay.dead)
      .time("pending_since", relay.pending_since)
      .flag("running", relay.running)
      .flag("paused", relay.paused)
      .time("outage_since", relay.outage_since)
      .text("last_error", relay.last_error)
      .time("last_error_time", relay.last_error_time)
      .str();
}

std::string to_json(const ProjectionStatus& projection) {
  const auto build = [](const std::optional<ProjectionStatus::Build>& known) -> std::string {
    if (!known) return "null";
    return JsonObject()
        .number("version", known->version)
        .number("position", known->position.value)
        .text("error", known->error)
        .str();
  };
  return JsonObject()
      .text("name", projection.name)
      .raw("live", build(projection.live))
      .raw("next", build(projection.next))
      .str();
}

std::string to_json(const Publication& publication) {
  return JsonObject()
      .number("position", publication.position.value)
      .text("stream", publication.stream)
      .text("tenant", publication.tenant)
      .number("version", publication.version.value)
      .text("state", to_string(publication.state))
      .number("attempts", publication.attempts)
      .text("error", publication.error)
      .time("time", publication.time)
      .str();
}

std::string to_json(const Followed& followed) {
  return JsonObject()
      .number("stored", followed.stored)
      .number("placeholders", followed.placeholders)
      .number("repeated", followed.repeated)
      .number("ignored", followed.ignored)
      .flag("finished", followed.finished)
      .str();
}

std::string to_json(const Replayed& replayed) {
  return JsonObject()
      .number("delivered", replayed.delivered)
      .number("undelivered", replayed.undelivered)
      .number("position", replayed.position.value)
      .flag("finished", replayed.finished)
      .raw("failures", json_list(replayed.failures, to_json))
      .str();
}

}  // namespace stela
