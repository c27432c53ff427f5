#include "operations/observe/diagnosis.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "delivery/table_names.hpp"
#include "operations/wording.hpp"

namespace stela {
namespace {

using enum Severity;
using Contact = Service::Contact;

/// A running relay whose oldest pending event is older is worth a word.
constexpr std::chrono::minutes long_wait(5);
constexpr std::chrono::seconds longest_commit(10);
/// Well beyond the time after which a broker's client gives up by itself.
constexpr std::chrono::minutes longest_send(2);

class Examination {
 public:
  explicit Examination(const StoreStatus& status)
      : status_(status), folder_(shell_word(status.folder)) {}

  std::vector<Problem> problems() && {
    examine(status_.service);
    if (status_.unread) {
      add({error, "incomplete",
           fmt::format("The status cannot be read: {}. So it lacks the relays and projections.",
                       status_.unread->message),
           "stela status " + folder_});
    }
    for (const RelayStatus& relay : status_.relays) examine(relay);
    for (const ProjectionStatus& projection : status_.projections) examine(projection);
    if (status_.has_unfinished_erasure) {
      add({warning, "erasing",
           "An erasure is under way, or was cut short, so its data may still be in the store's "
           "files. Repeating it finishes it, and so does the service when it next starts.",
           "stela audit " + folder_});
    }
    std::ranges::move(warnings_, std::back_inserter(errors_));
    return std::move(errors_);
  }

 private:
  void add(Problem problem) {
    (problem.severity == error ? errors_ : warnings_).push_back(std::move(problem));
  }

  void examine(const Service& service) {
    if (service.contact == Contact::silent) {
      add({error, "service_silent",
           fmt::format("{} has the store open but does not answer: it is suspended, hung or "
                       "overloaded. The figures are those that it last saved. Restart it if this "
                       "lasts; no acknowledged event is lost by that.",
                       service.process)});
    }
    if (service.contact == Contact::unreachable) {
      add({warning, "service_unreachable",
           fmt::format("{} has the store open, but could not be asked how it is: it has no socket, "
                       "or this is not its user. The figures are those that it last saved.",
                       service.process)});
    }
    if (service.commit_wait >= longest_commit) {
      add({error, "commit_stuck",
           fmt::format("A commit has waited {} for the disk or an inline projection.",
                       roughly(service.commit_wait))});
    }
    for (const auto& [name, wait] : service.sends) {
      if (wait < longest_send) continue;
      add({error, "delivery_stuck",
           fmt::format("\"{}\" has waited {} for its transport or handler to return, and delivers "
                       "nothing meanwhile. Restart the service if this lasts; its events stay "
                       "pending.",
                       name, roughly(wait))});
    }
    for (const std::string& text : service.follower_errors) add({error, "follower_stopped", text});
    for (const std::string& text : service.source_errors) add({error, "source_outage", text});
    if (!service.write_error.empty()) {
      add({error, "write_failed",
           fmt::format("The service takes no more writes: {}. Mend the cause, often a full or "
                       "failing disk, and restart it.",
                       service.write_error),
           "df -h " + folder_});
    }
    if (!service.disk_error.empty()) {
      add({error, "low_disk",
           fmt::format("Appends are refused: {}. They resume by themselves once there is room. "
                       "Delete nothing in the store's folder.",
                       service.disk_error),
           "df -h " + folder_});
    }
  }

  void examine(const RelayStatus& relay) {
    const Service& service = status_.service;
    const bool is_sending = service.may_be_sending(relay);
    if (!relay.running && service.is_known() && relay.pending != 0) add(not_running(relay));
    if (is_sending && relay.outage_since && relay.pending != 0) add(outage(relay));
    if (relay.dead != 0) add(dead_letters(relay));
    if (relay.paused) {
      add({warning, "paused", fmt::format("{} is paused, with {}.", title(relay), backlog(relay)),
           outbox("resume", relay)});
    }
    if (relay.outage_since) return;
    if (relay.retrying != 0) {
      add({warning, "retrying",
           fmt::format("{} has {} to try again. The last error: {}", title(relay),
                       counted(relay.retrying, noun(relay)), relay.last_error),
           outbox("list", relay)});
    } else if (is_sending && relay.pending_since &&
               status_.time - *relay.pending_since > long_wait) {
      add({warning, "behind", fmt::format("{} is behind, with {}.", title(relay), backlog(relay)),
           "stela status " + folder_});
    }
  }

  void examine(const ProjectionStatus& projection) {
    for (const auto& build : {projection.live, projection.next}) {
      if (!build || build->error.empty()) continue;
      add({error, "projection_stopped",
           fmt::format("Version {} of the projection \"{}\" has stopped after position {}, until "
                       "its code is mended and the service restarted. The error: {}",
                       build->version, projection.name, build->position, build->error),
           read_after(build->position)});
    }
  }

  Problem not_running(const RelayStatus& relay) const {
    const Service& service = status_.service;
    const std::string cause = service.contact == Contact::none ? ": no service has the store open"
                                                               : " in " + service.process;
    return {error, "not_running",
            fmt::format("{} has {}, but is not running{}. Start the program that runs it, or if it "
                        "is no longer wanted, use `stela outbox remove`.",
                        title(relay), backlog(relay), cause),
            show_waiting(relay)};
  }

  Problem outage(const RelayStatus& relay) const {
    return {
        error, "outage",
        fmt::format("{} has delivered nothing since {} ({} ago), and has {}. Nothing is lost: "
                    "mend its destination, and it goes on by itself. The last error: {}",
                    title(relay), to_the_second(*relay.outage_since),
                    roughly(status_.time - *relay.outage_since), backlog(relay), relay.last_error),
        show_waiting(relay)};
  }

  Problem dead_letters(const RelayStatus& relay) const {
    const std::string held =
        relay.held == 0 ? "" : fmt::format(", holding back {}", counted(relay.held, noun(relay)));
    return {
        error, is_inbox(relay) ? "parked" : "dead_letters",
        fmt::format("{} has {}{}. Look at the errors, mend the cause and use `stela outbox "
                    "redrive`, or give up with `stela outbox skip`.",
                    title(relay),
                    counted(relay.dead, is_inbox(relay) ? "parked message" : "dead letter"), held),
        outbox("list", relay)};
  }

  static bool is_inbox(const RelayStatus& relay) {
    return relay.destination.kind == delivery::inbox_kind;
  }

  static std::string_view noun(const RelayStatus& relay) {
    return is_inbox(relay) ? "message" : "event";
  }

  static std::string title(const RelayStatus& relay) {
    const std::string& kind = relay.destination.kind;
    return fmt::format("The {} \"{}\"", is_inbox(relay) || kind == "subscription" ? kind : "relay",
                       relay.name);
  }

  std::string backlog(const RelayStatus& relay) const {
    std::string count = counted(relay.pending, noun(relay)) + " pending";
    if (!relay.pending_since) return count;
    return fmt::format("{}, the oldest for {}", count,
                       roughly(status_.time - *relay.pending_since));
  }

  std::string outbox(std::string_view verb, const RelayStatus& relay) const {
    return fmt::format("stela outbox {} {} --name {}", verb, folder_, shell_word(relay.name));
  }

  std::string show_waiting(const RelayStatus& relay) const {
    return is_inbox(relay) || relay.retrying != 0 ? outbox("list", relay)
                                                  : read_after(relay.cursor);
  }

  std::string read_after(Position position) const {
    return fmt::format("stela read {} --from {} --limit 10", folder_, position + 1);
  }

  const StoreStatus& status_;
  std::string folder_;
  std::vector<Problem> errors_;
  std::vector<Problem> warnings_;
};

}  // namespace

std::vector<Problem> diagnose(const StoreStatus& status) { return Examination(status).problems(); }

Problem diagnose_damage(const std::string& folder, const Error& damage) {
  return {error, "damaged",
          fmt::format("The store is damaged: {}. Stop its service, copy the folder, and verify it. "
                      "`stela repair` rebuilds what can be derived; for the rest, `stela restore` "
                      "a backup into a new folder.",
                      damage.message),
          "stela verify " + shell_word(folder)};
}

}  // namespace stela
