#include <optional>

#include <stela/base/event.hpp>

#include "base/event_buffer.hpp"
#include "base/event_content.hpp"
#include "base/uuid.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

Event full_event(std::size_t payload_bytes) {
  return {.type = "a type long enough for the heap",
          .data = std::string(payload_bytes, 'x'),
          .id = "an id long enough for the heap",
          .tags = {"red", "green"},
          .attributes = {{"priority", "7", AttributeKind::integer}},
          .subject = "subject"};
}

TEST_CASE("a recorded event outlives what it was copied from") {
  std::optional<RecordedEvent> kept;
  {
    const Event event = full_event(100);
    kept.emplace(EventViewer().view(event, {.stream = "order-1"}));
  }
  const Event expected = full_event(100);
  CHECK(same_content(*kept, EventViewer().view(expected, {})));
  CHECK(kept->id == expected.id);
}

TEST_CASE("an event buffer keeps small and large events intact across reuse") {
  EventBuffer buffer;
  EventViewer viewer;
  const std::vector<std::size_t> sizes{0, 15'000, 15'000, 200'000, 15'000, 15'000, 15'000, 3};
  for (int round = 0; round < 2; ++round) {
    buffer.clear();
    for (const std::size_t size : sizes) buffer.add(viewer.view(full_event(size), {}));
    REQUIRE(buffer.events().size() == sizes.size());
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      CHECK(same_content(buffer.events()[index], viewer.view(full_event(sizes[index]), {})));
    }
  }
}

TEST_CASE("a generated id equals its text and no other spelling") {
  const EventIdView id(0x017F22E279B07CC3, 0x98C4DC0C0C07398F);
  CHECK(id.str() == "017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
  CHECK(id == "017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
  CHECK_FALSE(id == "017F22E2-79B0-7CC3-98C4-DC0C0C07398F");
  const Uuid random = Uuid::random();
  CHECK(Uuid::parse(random.str()) == random);
}

TEST_CASE("a result without a value throws its cause") {
  const Result<int> failed = Error{ErrorCode::not_found, "no such thing"};
  CHECK_THROWS_WITH(failed.value(), "no such thing");
  CHECK(failed.value_or(4) == 4);
}

}  // namespace
}  // namespace stela::testing
