#include "operations/groups/schema_addition.hpp"

#include <array>

#include "base/bytes.hpp"
#include "base/event_rules.hpp"
#include "operations/json_object.hpp"
#include "schema/binary_schema.hpp"

namespace stela {
namespace {

using schema::Registration;

/// By `schema::Registered`.
constexpr std::array outcomes{"unchanged", "added", "revised", "rolled_back"};

Result<Registration> registration_in(const std::string& bytes) {
  ByteReader in(bytes);
  Registration registration{std::string(in.text()), in.fixed<std::uint32_t>(),
                            STELA_TRY(schema::decode_schema(in.text()))};
  while (!in.at_end()) registration.declared.emplace(in.text());
  STELA_TRY(check_name("type", registration.type));
  if (!in.failed() && registration.version != 0) return registration;
  return make_error(ErrorCode::bad_input, "the value is malformed");
}

}  // namespace

Arguments arguments_of(std::span<const Registration> registrations) {
  Arguments arguments;
  for (const auto& [type, version, layout, declared] : registrations) {
    std::string bytes;
    put_text(bytes, type);
    put_fixed(bytes, version);
    put_text(bytes, schema::encode_schema(layout));
    for (const std::string& name : declared) put_text(bytes, name);
    arguments.add("schema", std::move(bytes));
  }
  return arguments;
}

Result<void> add_schemas(const Call& call) {
  const auto registrations = STELA_TRY(call.arguments.all("schema", registration_in));
  const auto results = STELA_TRY(schema::register_layouts(call.store, registrations));
  for (std::size_t index = 0; index < results.size(); ++index) {
    call.report(JsonObject()
                    .text("type", registrations[index].type)
                    .number("version", registrations[index].version)
                    .text("outcome", outcomes.at(static_cast<std::size_t>(results[index])))
                    .str());
  }
  return {};
}

}  // namespace stela
