#include "operations/observe/status.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "consume/receiver.hpp"
#include "operations/report.hpp"
#include "operations/socket/client.hpp"
#include "relay/relay_thread.hpp"
#include "removal/requests.hpp"
#include "store/companion.hpp"
#include "store/files/lock_holder.hpp"
#include "store/removal/rewrite.hpp"
#include "store/vitals.hpp"

namespace stela {
namespace {

using std::chrono::milliseconds;

std::vector<std::string> texts_in(const Report& list) {
  std::vector<std::string> texts;
  for (const Report& item : list.items()) texts.push_back(item.text());
  return texts;
}

void ask_service(const std::string& folder, Service& service) {
  std::string json;
  const auto keep = [&](std::string_view report) { json = report; };
  const auto [started, outcome] = operator_socket::ask(
      folder, {"service"}, {.report = keep, .patience = std::chrono::seconds(2)});
  const Result<Report> answer = outcome ? Report::parse(json) : outcome.error();
  if (!answer) {
    // It is busy once all of its threads are stuck, or nothing accepts.
    const ErrorCode code = answer.error().code;
    const bool silent = started || code == ErrorCode::timed_out || code == ErrorCode::busy;
    service.contact = silent ? Service::Contact::silent : Service::Contact::unreachable;
    if (!lock_holder(folder)) service = {.disk_error = service.disk_error};  // it was closing
    return;
  }
  service.contact = Service::Contact::answers;
  service.write_error = (*answer)["write_error"].text();
  service.disk_error = (*answer)["disk_error"].text();
  service.commit_wait = milliseconds((*answer)["commit_wait_ms"].number());
  service.source_errors = texts_in((*answer)["source_errors"]);
  service.follower_errors = texts_in((*answer)["follower_errors"]);
  service.running = texts_in((*answer)["running"]);
  for (const Report& send : (*answer)["sends"].items()) {
    service.sends.push_back({send["name"].text(), milliseconds(send["wait_ms"].number())});
  }
}

void add_reception(Service& service, const consume::Reception& reception) {
  const std::string title = fmt::format("The {} {}", reception.kind, excerpt(reception.name));
  if (!reception.trouble.empty()) {
    service.source_errors.push_back(title + " cannot read from its broker: " + reception.trouble);
  }
  if (!reception.failure.empty()) {
    service.follower_errors.push_back(
        title + " has stopped, until it is started again: " + reception.failure);
  }
}

}  // namespace

bool is_live(const Store& store) { return options_of(store).mode != OpenMode::read_only; }

Service with_own_news(const Store& store, const Service& known) {
  if (!is_live(store)) return known;
  Service service{.contact = Service::Contact::answers,
                  .process = known.process,
                  .disk_error = known.disk_error};
  if (const auto vitals = vitals_of(store)) {
    if (!vitals->writable) service.write_error = vitals->writable.error().message;
    service.commit_wait = std::chrono::floor<milliseconds>(vitals->longest_wait);
  }
  for (const consume::Reception& reception : consume::receptions_of(store))
    add_reception(service, reception);
  for (const auto& [name, noun, meters] : RelayThread::meters_of(store)) {
    if (!meters->is_running) continue;
    service.running.push_back(name);
    const Deadline since = meters->calling_since;
    if (since == Deadline::max()) continue;
    service.sends.push_back(
        {name, std::chrono::floor<milliseconds>(Deadline::clock::now() - since)});
  }
  return service;
}

Service service_of(const Store& store) {
  Service service{.process = lock_holder(folder_of(store)).value_or("")};
  if (const auto room = check_disk(store); !room) service.disk_error = room.error().message;
  if (!is_live(store) && !service.process.empty()) ask_service(folder_of(store), service);
  return with_own_news(store, service);
}

Result<StoreStatus> status_of(const Store& store) {
  StoreStatus status{.folder = folder_of(store),
                     .time = clock_of(store),
                     .service = service_of(store),
                     .store = store.info(),
                     .removed = STELA_TRY(count_removed(store)),
                     .has_unfinished_erasure = STELA_TRY(removal::has_unfinished_erasure(store))};
  const std::vector<std::string> names = STELA_TRY(Outbox::names(store));
  for (const std::string& name : names) {
    status.relays.push_back(STELA_TRY(Outbox(store, name).status()));
    status.relays.back().running = std::ranges::binary_search(status.service.running, name);
  }
  for (const std::string& name : STELA_TRY(ReadModel::names(store))) {
    status.projections.push_back(STELA_TRY(ReadModel(store, name).status()));
  }
  return status;
}

Result<Outbox> find_outbox(const Store& store, const std::string& name) {
  const std::vector<std::string> names = STELA_TRY(Outbox::names(store));
  if (std::ranges::count(names, name) != 0) return Outbox(store, name);
  if (names.empty()) return make_error(ErrorCode::not_found, "the store has no relay yet");
  return make_error(ErrorCode::not_found, "there is no relay {}; give --name, one of: {}",
                    excerpt(name), fmt::join(names, ", "));
}

}  // namespace stela
