#include "operations/status.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "operations/diagnosis.hpp"
#include "operations/report.hpp"
#include "operations/socket/client.hpp"
#include "relay/relay_thread.hpp"
#include "removal/requests.hpp"
#include "store/companion.hpp"
#include "store/lock_holder.hpp"
#include "store/removal/rewrite.hpp"
#include "store/vitals.hpp"

namespace stela {
namespace {

void ask_service(const std::string& folder, Service& service) {
  std::string json;
  const auto keep = [&](std::string_view report) { json = report; };
  const auto [started, outcome] = operator_socket::ask(
      folder, {"service"}, {.report = keep, .patience = std::chrono::seconds(2)});
  const Result<Report> answer = outcome ? Report::parse(json) : outcome.error();
  if (!answer) {
    const bool silent = started || answer.error().code == ErrorCode::timed_out;
    service.contact = silent ? Service::Contact::silent : Service::Contact::unreachable;
    return;
  }
  service.contact = Service::Contact::answers;
  service.write_error = (*answer)["write_error"].text();
  service.disk_error = (*answer)["disk_error"].text();
  service.commit_wait = std::chrono::milliseconds((*answer)["commit_wait_ms"].number());
  for (const Report& error : (*answer)["source_errors"].items()) {
    service.source_errors.push_back(error.text());
  }
  for (const Report& name : (*answer)["running"].items()) service.running.push_back(name.text());
}

}  // namespace

Service service_of(const Store& store) {
  Service service{.process = lock_holder(folder_of(store)).value_or("")};
  if (const auto room = check_disk(store); !room) service.disk_error = room.error().message;
  if (options_of(store).mode == OpenMode::read_only) {
    if (!service.process.empty()) ask_service(folder_of(store), service);
    return service;
  }
  service.contact = Service::Contact::answers;
  if (const auto vitals = vitals_of(store)) {
    if (!vitals->writable) service.write_error = vitals->writable.error().message;
    service.commit_wait = std::chrono::floor<std::chrono::milliseconds>(vitals->longest_wait);
  }
  for (const auto& [key, companion] : companions_of(store, "")) {
    const auto* receiver = dynamic_cast<const consume::Receiver*>(companion.get());
    const auto reception = receiver != nullptr ? receiver->reception() : consume::Reception();
    if (!reception.trouble.empty()) service.source_errors.push_back(describe_trouble(reception));
  }
  const std::string prefix = relay_key("");
  for (const auto& [key, companion] : companions_of(store, prefix)) {
    std::string name = key.substr(prefix.size());
    const auto relay = RelayThread::find(store, name);
    if (relay && relay->is_running()) service.running.push_back(std::move(name));
  }
  return service;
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
