#include <iostream>

#include <stela/stela.hpp>

int main() {
  auto store = stela::Store::open("shop.db").value();

  const stela::Event opened{.type = "ShopOpened", .data = R"({"city":"Turin"})"};
  auto done = store.append("shop-1", stela::Expect::no_stream, opened);
  if (done) {
    std::cout << "stored as version " << done->version.value << '\n';
  } else {
    std::cout << done.error().message << '\n';
  }
}
