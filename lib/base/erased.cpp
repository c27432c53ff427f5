#include "base/erased.hpp"

#include "base/json_writer.hpp"

namespace stela {

Event erased_form(const EventView& event) {
  Event erased{.type = std::string(erased_type),
               .id = std::string(event.id.chosen()),
               .time = event.time,
               .source = std::string(event.source)};
  JsonWriter(erased.data).raw(R"({"type":)").string(event.type).raw("}");
  return erased;
}

}  // namespace stela
