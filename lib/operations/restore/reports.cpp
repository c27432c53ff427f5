#include "operations/restore/reports.hpp"

#include "base/json_writer.hpp"
#include "operations/json_object.hpp"

namespace stela {
namespace {

std::string to_json(const std::string& text) {
  std::string json;
  JsonWriter(json).string(text);
  return json;
}

std::string to_json(const Loss& loss) {
  JsonObject object;
  switch (loss.kind) {
    case Loss::Kind::positions:
      object.text("kind", "positions").number("first", loss.first).number("last", loss.last);
      break;
    case Loss::Kind::versions:
      object.text("kind", "versions").text("tenant", loss.tenant).text("stream", loss.stream);
      object.number("first", loss.first).number("last", loss.last);
      break;
    case Loss::Kind::rows:
      object.text("kind", "rows").text("from", loss.from).text("to", loss.to);
      break;
    case Loss::Kind::other: object.text("kind", "other"); break;
  }
  return object.text("text", loss.text).str();
}

template <class Item>
std::string array_of(const std::vector<Item>& items) {
  std::string json;
  for (const Item& item : items) json.append(json.empty() ? "" : ",").append(to_json(item));
  return '[' + json + ']';
}

JsonObject& add_store(JsonObject& object, const StoreInfo& store) {
  return object.text("id", store.id)
      .number("epoch", store.epoch)
      .number("forked_after", store.forked_after.value)
      .number("position", store.position.value);
}

}  // namespace

std::string to_json(const BackupInfo& backup) {
  JsonObject object;
  object.number("backup", backup.number);
  if (!backup.store_id.empty()) {
    object.text("id", backup.store_id)
        .number("epoch", backup.epoch)
        .time("taken", backup.taken)
        .number("position", backup.position.value)
        .number("bytes", backup.bytes)
        .number("copied_bytes", backup.copied_bytes);
  }
  if (!backup.damage.empty()) object.text("damage", backup.damage);
  return object.str();
}

std::string to_json(const Pruned& pruned) {
  return JsonObject().number("pruned", pruned.backups).number("freed_bytes", pruned.bytes).str();
}

std::string to_json(const Restored& restored) {
  JsonObject object;
  object.number("backup", restored.backup.number);
  return add_store(object, restored.store).raw("notes", array_of(restored.notes)).str();
}

std::string to_json(const Repaired& repaired) {
  using Outcome = Repaired::Outcome;
  JsonObject object;
  object
      .text("outcome", repaired.outcome == Outcome::sound     ? "sound"
                       : repaired.outcome == Outcome::refused ? "refused"
                                                              : "repaired")
      .raw("damage", array_of(repaired.damage))
      .raw("losses", array_of(repaired.losses))
      .raw("notes", array_of(repaired.notes));
  if (repaired.outcome == Outcome::repaired) {
    add_store(object, repaired.store).text("original", repaired.original);
  }
  return object.str();
}

}  // namespace stela
