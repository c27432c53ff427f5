// Random schemas are changed at random. Buffers are written and read by FlatBuffers' own parser and
// text generator, so the verdict is checked by code that it shares nothing with.

#include <algorithm>
#include <array>
#include <random>

#include <flatbuffers/idl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "schema/compatibility.hpp"
#include "schemas.hpp"

namespace stela::testing {
namespace {

/// Ordered, because the parser needs a union's type before its value.
using Json = nlohmann::ordered_json;

/// A field, or a value of the enum or the union. Its number stays the same through renames.
struct Member {
  int number;
  std::string type{};
  int default_value = 0;
  std::string attribute{};
  std::string prefix = "m";

  std::string name() const { return fmt::format("{}{}", prefix, number); }
};

enum Part : std::size_t { root, inner, structure, enumeration, choice, parts };
using Model = std::array<std::vector<Member>, parts>;

bool is_number(const std::string& type) {
  return type == "byte" || type == "int" || type == "uint" || type == "long" || type == "float";
}

std::string text_of(const Model& model) {
  std::array<std::string, parts> bodies;
  for (std::size_t part = 0; part < parts; ++part) {
    for (const Member& member : model[part]) {
      std::string& body = bodies[part];
      body += member.name() + (part == enumeration ? "" : ": " + member.type);
      if (part <= inner && is_number(member.type)) body += fmt::format("={}", member.default_value);
      const bool is_scalar = is_number(member.type) || member.type == "E";
      if (part <= inner && !member.attribute.empty() &&
          (member.attribute != "required" || !is_scalar)) {
        body += " (" + member.attribute + ")";
      }
      body += part >= enumeration ? "," : ";";
    }
  }
  return fmt::format(
      "enum E: byte {{{}}} struct S {{{}}} table I {{{}}} union U {{{}}} table T {{{}}}"
      " root_type T;",
      bodies[enumeration], bodies[structure], bodies[inner], bodies[choice], bodies[root]);
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  Model model() {
    Model model;
    for (std::size_t part = 0; part < parts; ++part) {
      for (int count = 2 + below(part == root ? 6 : 2); count > 0; --count) {
        model[part].push_back(member(part));
      }
    }
    return model;
  }

  void change(Model& model) {
    const std::size_t part = below(parts);
    std::vector<Member>& members = model[part];
    const auto any = [&] { return members.begin() + below(static_cast<int>(members.size())); };
    switch (below(9)) {
      case 0: members.push_back(member(part)); break;
      case 1: members.insert(any(), member(part)); break;
      case 2: members.size() > 1 ? void(members.erase(any())) : void(); break;
      case 3: std::iter_swap(any(), members.begin()); break;
      case 4: any()->type = member(part).type; break;
      case 5: any()->default_value = 9; break;
      case 6: any()->attribute = "required"; break;
      case 7: any()->attribute = "deprecated"; break;
      default: any()->prefix = "renamed";
    }
  }

  Json record(const Model& model, Part part) {
    Json object = Json::object();
    for (const Member& member : model[part]) {
      if (part != structure && member.attribute != "required" && below(3) == 0) continue;
      std::string type = member.type;
      if (type == "U") {
        const Member& held = pick(model[choice]);
        object[member.name() + "_type"] = held.name();
        type = held.type;
      }
      object[member.name()] = value(model, type);
    }
    return object;
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }

  template <class Item>
  const Item& pick(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  Member member(std::size_t part) {
    Texts types{"byte", "int", "uint", "long", "float", "E"};
    if (part <= inner) types.insert(types.end(), {"string", "[int]", "[E]", "S", "[S]"});
    if (part == root) types.insert(types.end(), {"I", "[I]", "U", "U"});
    if (part == choice) types = {"I", "string"};
    return {++numbers_, pick(types), below(2), below(6) == 0 ? "required" : ""};
  }

  Json value(const Model& model, const std::string& type) {
    if (type.starts_with('[')) {
      const std::string element = type.substr(1, type.size() - 2);
      return Json::array({value(model, element), value(model, element)});
    }
    if (type == "string") return fmt::format("text {}", below(100));
    if (type == "E") return pick(model[enumeration]).name();
    if (type == "S" || type == "I") return record(model, type == "S" ? structure : inner);
    return type == "uint" ? below(100) : below(200) - 100;
  }

  std::mt19937 random_;
  int numbers_ = 0;
};

/// FlatBuffers' own reading, with renames undone.
Json read_by(const flatbuffers::Parser& parser, const std::string& buffer) {
  std::string text;
  GenerateText(parser, buffer.data(), &text);
  for (std::size_t at = 0; (at = text.find("renamed")) != std::string::npos;)
    text.replace(at, 7, "m");
  return Json::parse(text).flatten();
}

void parse(flatbuffers::Parser& parser, const std::string& text) {
  parser.opts.lang_to_generate = flatbuffers::IDLOptions::kCpp;
  parser.opts.strict_json = parser.opts.output_default_scalars_in_json = true;
  const bool parsed = parser.Parse(text.c_str());
  INFO(parser.error_);
  REQUIRE(parsed);
}

/// To replace a member by a new one of its type is to rename it, which the model cannot follow.
bool has_replacement(const Model& before, const Model& after) {
  for (std::size_t part = 0; part < parts; ++part) {
    const auto lacks = [&](const Model& model, const Member& member) {
      return std::ranges::count(model[part], member.number, &Member::number) == 0;
    };
    if (std::ranges::any_of(before[part], [&](const Member& old) { return lacks(after, old); }) &&
        std::ranges::any_of(after[part], [&](const Member& now) { return lacks(before, now); })) {
      return true;
    }
  }
  return false;
}

/// Whether a flattened path leads through a deprecated field.
bool is_deprecated(const Model& model, const std::string& path) {
  const std::string steps = path + "/";
  return std::ranges::any_of(std::array{root, inner}, [&](Part part) {
    return std::ranges::any_of(model[part], [&](const Member& member) {
      return member.attribute == "deprecated" &&
             (steps.find(fmt::format("/m{}/", member.number)) != std::string::npos ||
              steps.find(fmt::format("/m{}_type/", member.number)) != std::string::npos);
    });
  });
}

TEST_CASE("wherever a change is called compatible, old buffers read the same") {
  int compatible = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    Dice dice(seed);
    const Model before = dice.model();
    Model after = before;
    for (unsigned count = 0; count <= seed % 3; ++count) dice.change(after);
    if (has_replacement(before, after)) continue;
    CAPTURE(seed, text_of(before), text_of(after));
    const schema::Layout new_layout = layout_of(text_of(after));
    const auto changes = compare(layout_of(text_of(before)), new_layout);
    if (std::ranges::any_of(changes, &schema::Change::risks_old_bytes)) {
      ++refused;
      continue;
    }
    ++compatible;
    flatbuffers::Parser writer;
    flatbuffers::Parser reader;
    parse(writer, text_of(before));
    parse(reader, text_of(after));
    for (int sample = 0; sample < 4; ++sample) {
      parse(writer, dice.record(before, root).dump());
      const std::string buffer(reinterpret_cast<const char*>(writer.builder_.GetBufferPointer()),
                               writer.builder_.GetSize());
      REQUIRE(json_of(new_layout, buffer));
      const Json written = read_by(writer, buffer);
      const Json read = read_by(reader, buffer);
      for (const auto& [path, value] : written.items()) {
        if (value.is_null() || is_deprecated(after, path)) continue;
        CAPTURE(path);
        REQUIRE(read.value(path, Json()) == value);
      }
    }
  }
  CHECK(compatible > 150);
  CHECK(refused > 150);
}

TEST_CASE("FlatBuffers reads what is built from JSON as it reads what it built itself") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    const Model model = dice.model();
    const std::string json = dice.record(model, root).dump();
    CAPTURE(text_of(model), json);
    flatbuffers::Parser parser;
    parse(parser, text_of(model));
    parse(parser, json);
    const std::string theirs(reinterpret_cast<const char*>(parser.builder_.GetBufferPointer()),
                             parser.builder_.GetSize());
    const schema::Layout layout = layout_of(text_of(model));
    const std::string ours = from_json(layout, json).value();
    REQUIRE(read_by(parser, ours) == read_by(parser, theirs));
    REQUIRE(json_of(layout, ours).value() == json_of(layout, theirs).value());
  }
}

}  // namespace
}  // namespace stela::testing
