#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <stela/store/store.hpp>

#include "operations/json_object.hpp"
#include "schema/compatibility.hpp"
#include "schema/registry.hpp"
#include "schema/schema_file.hpp"

namespace stela {

/// The changes to each declared event and to the root type, each place once.
Result<std::vector<schema::Change>> compare_files(const schema::SchemaFile& before,
                                                  const schema::SchemaFile& after);

/// Which schemas an operator means. What is empty or 0 is unset.
struct SchemaChoice {
  std::string type{};
  std::uint32_t version = 0;
};

/// The chosen ones of the events that the file declares, or else its root type, as the chosen type
/// and by default as version 1.
Result<std::vector<schema::Registration>> registrations_in(const schema::SchemaFile& file,
                                                           const SchemaChoice& choice);

/// What reports say of a history.
JsonObject json_of(const schema::History& history);

/// The chosen type's history, by default of its highest version. Fails with `not_found`.
Result<schema::History> find_history(const Store& store, const SchemaChoice& choice);

/// If the event's type is registered, makes its JSON a FlatBuffer, or checks the one that it has.
/// An event with any other content type stays as it is.
Result<Event> fit_to_schema(const Store& store, Event event);

}  // namespace stela
