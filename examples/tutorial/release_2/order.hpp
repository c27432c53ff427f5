#pragma once

#include <stela/stela.hpp>

#include "shop_events.hpp"

struct Place {
  std::string product;
  std::int64_t cents = 0;
};
struct Pay {};

struct Order {
  static constexpr auto category = "order";  // order 17 is the stream order-17
  using Events = stela::Events<shop::OrderPlaced, shop::OrderPaid>;

  bool is_placed = false;
  bool is_paid = false;

  void apply(const shop::OrderPlaced& /*event*/) { is_placed = true; }
  void apply(const shop::OrderPaid& /*event*/) { is_paid = true; }

  stela::Decision<Events> decide(const Place& command) const {
    if (is_placed) return stela::refuse("the order exists");
    return stela::event<shop::OrderPlaced>({.product = command.product, .cents = command.cents});
  }
  stela::Decision<Events> decide(const Pay& /*command*/) const {
    if (!is_placed || is_paid) return stela::refuse("nothing is due");
    return stela::event<shop::OrderPaid>();
  }
};

inline stela::Upcasters upcasters() {
  return Order::Events::upcasters().add<shop::OrderPlacedV1>([](const shop::OrderPlacedV1& old) {
    return stela::event<shop::OrderPlaced>(
        {.product = old.product()->string_view(), .cents = old.cents()});
  });
}
