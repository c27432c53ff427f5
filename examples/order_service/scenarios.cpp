// The order service's tests. In a test framework, each line goes into its CHECK or EXPECT_TRUE.

#include <iostream>

#include <stela/scenario.hpp>

#include "order.hpp"
#include "stock.hpp"
#include "views.hpp"

int main() {
  using stela::Scenario;
  const auto placed = stela::event<shop::OrderPlaced>({.product = "lamp", .cents = 4200});
  const auto paid = stela::event<shop::OrderPaid>({.cents = 4200});

  int failures = 0;
  for (const stela::ScenarioCheck& check : {
           Scenario<Order>().when(Place{"lamp", 4200}).then(placed),
           Scenario<Order>().given(placed).when(Pay{}).then(paid),
           Scenario<Order>().given({placed, paid}).when(Pay{}).then_refused("nothing is due"),
           Scenario<Stock>().when([](Stock& stock) { return stock.reserve("1"); }).then_refused(),
           stela::ProjectionScenario(Sales())
               .given("order-1", placed)
               .when("order-2", placed)
               .then(Sales::by_product, "lamp", {.orders = 2, .cents = 8400}),
       }) {
    std::cout << check << '\n';
    failures += check ? 0 : 1;
  }
  return failures;
}
