#include "operations/observe/observation.hpp"

#include "base/errors.hpp"

namespace stela {

Result<Observation> observe(const Store& store, std::chrono::milliseconds patience) {
  auto survey = survey_of(store, patience);
  if (!survey && survey.error().code == ErrorCode::closed) return survey.error();
  Vitals vitals = STELA_TRY(vitals_of(store));
  Observation observed{clock_of(store), std::move(survey), std::move(vitals),
                       RelayThread::meters_of(store)};
  for (const auto& [key, companion] : companions_of(store, "")) {
    if (const auto* receiver = dynamic_cast<const consume::Receiver*>(companion.get())) {
      observed.receptions.push_back(receiver->reception());
    }
  }
  return observed;
}

}  // namespace stela
