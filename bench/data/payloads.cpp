#include "data/payloads.hpp"

#include <array>

#include <fmt/core.h>

namespace stela::bench {
namespace {

constexpr std::size_t pool_size = 1 << 15;
constexpr std::size_t huge_bytes = 1 << 20;
constexpr std::size_t room_for_usual = 512;

// A payload opens with 128 random bits and closes with 256, in base64url.
constexpr std::string_view opening = R"({"requestId":")";
constexpr std::size_t request_id_bytes = 22;
constexpr std::size_t signature_bytes = 43;
constexpr std::string_view closing = R"("})";

constexpr std::array first_names{"Amara", "Bjorn",  "Chen",  "Dolores", "Emeka", "Fatima",
                                 "Goran", "Hannah", "Imran", "Julia",   "Kenji", "Leila",
                                 "Mateo", "Nadia",  "Oscar", "Priya"};
constexpr std::array last_names{"Andersen", "Baptiste", "Costa",  "Dubois", "Eriksen",  "Fischer",
                                "Garcia",   "Haddad",   "Ivanov", "Jansen", "Kowalski", "Larsen",
                                "Moreau",   "Nakamura", "Okafor", "Patel"};
constexpr std::array cities{"Amsterdam", "Bologna", "Cork",   "Dresden", "Espoo", "Geneva",
                            "Krakow",    "Lisbon",  "Madrid", "Nantes",  "Oslo",  "Vienna"};
constexpr std::array streets{"Station Road", "Mill Lane",    "Harbour Street", "Park Avenue",
                             "Church Walk",  "Market Place", "King Street",    "Orchard Way"};
constexpr std::array materials{"oak",     "steel",  "linen", "ceramic", "bamboo",
                               "leather", "copper", "glass", "wool",    "walnut"};
constexpr std::array products{"desk lamp", "bookshelf",    "kettle",   "side table",
                              "blanket",   "vase",         "backpack", "wall clock",
                              "mirror",    "serving tray", "stool",    "rug"};
constexpr std::array currencies{"EUR", "EUR", "EUR", "USD", "GBP", "CHF", "NOK", "PLN"};
constexpr std::array channels{"web", "ios", "android", "phone", "marketplace"};
constexpr std::array cards{"visa", "mastercard", "amex", "maestro"};
constexpr std::array carriers{"DHL", "UPS", "PostNL", "DPD", "GLS", "FedEx"};
constexpr std::array services{"standard", "express", "economy", "next-day"};
constexpr std::array reasons{"arrived damaged in transit", "wrong size was ordered",
                             "not as shown in the photos", "delivered too late",
                             "a part is missing",          "found it cheaper elsewhere"};

/// Arguments are evaluated in no fixed order, so each value is drawn by a call of its own.
class Fields {
 public:
  explicit Fields(Random& random) : random_(random) {}

  Fields& text(std::string_view name, std::string_view value) {
    json_ += fmt::format(R"("{}":"{}",)", name, value);
    return *this;
  }
  template <class Choices>
  Fields& one_of(std::string_view name, const Choices& choices) {
    return text(name, random_.pick(choices));
  }
  template <class First, class Second>
  Fields& phrase(std::string_view name, const First& first, const Second& second) {
    const std::string_view start = random_.pick(first);
    return text(name, fmt::format("{} {}", start, random_.pick(second)));
  }
  Fields& number(std::string_view name, std::uint32_t highest) {
    json_ += fmt::format(R"("{}":{},)", name, 1 + random_.below(highest));
    return *this;
  }
  Fields& code(std::string_view name, std::string_view prefix, std::uint32_t count) {
    return text(name, fmt::format("{}-{:06}", prefix, random_.below(count)));
  }
  Fields& date(std::string_view name) {
    const auto month = 1 + random_.below(12);
    return text(name, fmt::format("2024-{:02}-{:02}", month, 1 + random_.below(28)));
  }

  const std::string& json() const { return json_; }

 private:
  Random& random_;
  std::string json_;
};

void order_placed(Fields& fields) {
  fields.code("customerId", "C", 400'000).phrase("customerName", first_names, last_names);
  fields.one_of("channel", channels).one_of("currency", currencies).number("totalCents", 90'000);
  fields.number("itemCount", 9).code("campaign", "spring", 40);
}

void item_added(Fields& fields) {
  fields.code("sku", "SKU", 30'000).phrase("description", materials, products);
  fields.number("quantity", 5).number("unitPriceCents", 25'000).one_of("currency", currencies);
  fields.one_of("warehouse", cities).number("discountPercent", 30);
}

void payment_captured(Fields& fields) {
  fields.code("paymentId", "PAY", 1'000'000).one_of("cardBrand", cards).number("last4", 9'999);
  fields.phrase("cardHolder", first_names, last_names).number("amountCents", 90'000);
  fields.one_of("currency", currencies).number("riskScore", 99).date("settlesOn");
}

void address_changed(Fields& fields) {
  fields.phrase("recipient", first_names, last_names).one_of("street", streets);
  fields.number("houseNumber", 240).one_of("city", cities).number("postalCode", 99'999);
  fields.one_of("changedVia", channels).date("validFrom");
}

void parcel_shipped(Fields& fields) {
  fields.one_of("carrier", carriers).one_of("service", services);
  fields.code("trackingNumber", "TRK", 1'000'000).number("weightGrams", 18'000);
  fields.one_of("origin", cities).one_of("destination", cities).date("estimatedDelivery");
}

void return_requested(Fields& fields) {
  fields.code("sku", "SKU", 30'000).one_of("reason", reasons).number("refundCents", 25'000);
  fields.phrase("handledBy", first_names, last_names).date("returnBy").one_of("carrier", carriers);
}

struct EventKind {
  std::string_view type;
  void (*describe)(Fields&);
};

constexpr std::array<EventKind, 6> kinds{{
    {"OrderPlaced", order_placed},
    {"ItemAdded", item_added},
    {"PaymentCaptured", payment_captured},
    {"AddressChanged", address_changed},
    {"ParcelShipped", parcel_shipped},
    {"ReturnRequested", return_requested},
}};

template <std::size_t Bytes>
void scramble(char* text, Random& random) {
  constexpr std::string_view alphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  constexpr std::size_t letters_per_number = 10;
  std::uint64_t bits = 0;
#pragma GCC unroll 64
  for (std::size_t i = 0; i < Bytes; ++i, bits >>= 6) {
    if (i % letters_per_number == 0) bits = random.next();
    text[i] = alphabet[bits % 64];
  }
}

}  // namespace

const std::vector<Payloads::Draft>& Payloads::pool() {
  static const auto drafts = [] {
    Random random(0);
    std::vector<Draft> made(pool_size);
    for (auto& draft : made) {
      const auto& kind = random.pick(kinds);
      Fields fields(random);
      kind.describe(fields);
      draft = {kind.type,
               fmt::format(R"({}{:{}}",{}"signature":"{:{}}{})", opening, "", request_id_bytes,
                           fields.json(), "", signature_bytes, closing)};
    }
    return made;
  }();
  return drafts;
}

Payloads::Payloads(std::uint64_t seed, EventShape shape)
    : shape_(shape), random_(seed), next_draft_(random_.below(pool_size)) {}

std::string_view Payloads::add_usual(std::string& json) {
  const auto& draft = drafts_[next_draft_++ % pool_size];
  const auto start = json.size();
  json += draft.json;
  scramble<request_id_bytes>(&json[start + opening.size()], random_);
  scramble<signature_bytes>(&json[json.size() - closing.size() - signature_bytes], random_);
  return draft.type;
}

void Payloads::fill_data(Event& event) {
  auto& json = event.data;
  json.clear();
  switch (shape_.size) {
    case PayloadSize::usual: event.type = add_usual(json); break;
    case PayloadSize::tiny:
      event.type = random_.pick(kinds).type;
      json.append(R"({"cents":)").append(std::to_string(100'000 + random_.below(900'000))) += '}';
      break;
    case PayloadSize::huge:
      event.type = "OrdersArchived";
      while (json.size() < huge_bytes - room_for_usual) add_usual(json += json.empty() ? '[' : ',');
      json.resize(huge_bytes, ' ');
      json.back() = ']';
      break;
  }
}

void Payloads::fill(Event& event) {
  fill_data(event);
  if (shape_.has_chosen_id) spell_uuid(event.id, random_);
  event.tags.resize(shape_.is_tagged ? EventShape::tags_if_tagged : 0);
  if (shape_.is_tagged) {
    event.tags[0].assign("customer:") += std::to_string(random_.below(100'000));
    event.tags[1].assign("city:") += random_.pick(cities);
  }
}

}  // namespace stela::bench
