#pragma once

#include <stela/stela.hpp>

#include "shop_events.hpp"

/// One product's stock, in the classic style: its methods raise events.
class Stock : public stela::AggregateRoot {
 public:
  static constexpr auto category = "stock";
  using Events = stela::Events<shop::Restocked, shop::Reserved>;

  void restock(int count) { raise(stela::event<shop::Restocked>({.count = count})); }

  stela::Result<void> reserve(std::string_view order) {
    if (available_ == 0) return stela::refuse("out of stock");
    raise(stela::event<shop::Reserved>({.order = order}));
    return {};
  }

  int available() const { return available_; }

  void apply(const shop::Restocked& event) { available_ += event.count(); }
  void apply(const shop::Reserved& /*event*/) { --available_; }

  /// What a snapshot holds.
  auto members() { return std::tie(available_); }

 private:
  int available_ = 0;
};
