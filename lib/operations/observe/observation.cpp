#include "operations/observe/observation.hpp"

#include "base/errors.hpp"

namespace stela {
namespace {

StoreStatus latest_status(const Store& store, const Result<std::shared_ptr<const Survey>>& survey) {
  const Result<StoreStatus> read = survey ? (*survey)->status : survey.error();
  StoreStatus status =
      read ? *read : StoreStatus{.folder = folder_of(store), .unread = read.error()};
  status.time = clock_of(store);
  status.service = with_own_news(store, status.service);
  status.store = store.info();
  return status;
}

}  // namespace

Result<Observation> observe(const Store& store, std::chrono::milliseconds patience) {
  auto survey = survey_of(store, patience);
  if (!survey && survey.error().code == ErrorCode::closed) return survey.error();
  Vitals vitals = STELA_TRY(vitals_of(store));
  return Observation{latest_status(store, survey), std::move(survey), std::move(vitals),
                     RelayThread::meters_of(store), consume::receptions_of(store)};
}

}  // namespace stela
