#include "store/format/identity.hpp"

#include "base/errors.hpp"
#include "schemas/store_generated.h"

namespace stela {

Result<Identity> Identity::decode(const std::string& bytes) {
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (stored::VerifyIdentityBuffer(verifier)) {
    const stored::Identity* identity = stored::GetIdentity(bytes.data());
    if (const auto uuid = Uuid::parse(identity->id()->str())) {
      return Identity{*uuid, identity->source()->str(), identity->epoch(), identity->forked_after(),
                      flatbuffers::GetString(identity->first_source())};
    }
  }
  return make_error(ErrorCode::damaged, "the store's identity is missing or malformed");
}

std::string Identity::encode() const {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(stored::CreateIdentityDirect(
      builder, id.str().c_str(), source.c_str(), epoch, forked_after.value,
      first_source.empty() ? nullptr : first_source.c_str()));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

std::optional<Identity::GeneratedId> Identity::recognise(std::string_view text) const {
  const auto uuid = Uuid::parse(text);
  if (!uuid || (uuid->high & 0xFFFF) != (0x7000 | (id.high & 0xFFF)) ||
      (uuid->low & ~counter_mask) != (id.low & ~counter_mask)) {
    return std::nullopt;
  }
  return GeneratedId{std::chrono::milliseconds(uuid->high >> 16), uuid->low & counter_mask};
}

}  // namespace stela
