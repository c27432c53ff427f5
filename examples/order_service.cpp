// A small order service. Each order is a stream; a relay publishes its events to a file.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>

#include <stela/stela.hpp>

namespace {

/// An order's state is what its events add up to.
struct Order {
  std::string stream;
  stela::Version version{};
  bool paid = false;
  bool cancelled = false;
};

class OrderService {
 public:
  explicit OrderService(stela::Store store) : store_(std::move(store)) {}

  Order load(const std::string& stream) const {
    Order order{stream};
    const auto apply = [&](const stela::EventView& event) {
      order.paid |= event.type == "OrderPaid";
      order.cancelled |= event.type == "OrderCancelled";
    };
    order.version = store_.read(stream, apply).value();
    return order;
  }

  void place(const std::string& stream, int cents) const {
    const std::string data = R"({"cents":)" + std::to_string(cents) + "}";
    record(Order{stream}, {.type = "OrderPlaced", .data = data});
  }

  void pay(const Order& order) const {
    if (order.cancelled) return report(order, "OrderPaid", "refused: the order is cancelled");
    record(order, {.type = "OrderPaid"});
  }

  void ship(const Order& order) const {
    if (!order.paid) return report(order, "OrderShipped", "refused: the order is not paid");
    record(order, {.type = "OrderShipped"});
  }

  void cancel(const Order& order) const {
    if (order.paid) return report(order, "OrderCancelled", "refused: the order is paid");
    record(order, {.type = "OrderCancelled"});
  }

 private:
  /// Expecting the version that the decision was based on keeps a stale decision out.
  void record(const Order& order, const stela::Event& event) const {
    const auto stored = store_.append(order.stream, order.version, event);
    if (!stored && stored.error().code == stela::ErrorCode::conflict) {
      return report(order, event.type, "conflict: " + stored.error().message);
    }
    report(order, event.type, "stored as version " + std::to_string(stored->version.value));
  }

  static void report(const Order& order, std::string_view type, const std::string& outcome) {
    std::cout << "  " << order.stream << "  " << std::left << std::setw(16) << type << outcome
              << '\n';
  }

  stela::Store store_;
};

void run(const std::filesystem::path& folder) {
  const auto store = stela::Store::open(folder / "orders.db", {.source = "urn:shop"}).value();
  const std::string published = folder / "orders.jsonl";
  const auto relay =
      stela::Relay::start(store, "billing", stela::file_transport(published)).value();
  const OrderService orders(store);

  std::cout << "Three customers place orders:\n";
  orders.place("order-1", 4200);
  orders.place("order-2", 1999);
  orders.place("order-3", 750);

  std::cout << "\nAn order ships only once it is paid:\n";
  orders.ship(orders.load("order-1"));
  orders.pay(orders.load("order-1"));
  orders.ship(orders.load("order-1"));

  std::cout << "\nTwo requests load one order at the same time, and only the first one wins:\n";
  const Order seen_by_both = orders.load("order-2");
  orders.cancel(seen_by_both);
  orders.pay(seen_by_both);

  const stela::RelayStatus status = relay.drain().value();
  std::string first_line;
  std::getline(std::ifstream(published), first_line);
  std::cout << "\nMeanwhile the relay published " << status.cursor.value << " events, "
            << status.undelivered() << " left. The first, as a CloudEvent:\n  " << first_line
            << '\n';
}

}  // namespace

int main() {
  std::string folder = std::filesystem::temp_directory_path() / "stela-orders-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    std::cerr << "cannot create " << folder << '\n';
    return EXIT_FAILURE;
  }
  int status = EXIT_SUCCESS;
  try {
    run(folder);
  } catch (const stela::Exception& failure) {
    std::cerr << failure.what() << '\n';
    status = EXIT_FAILURE;
  }
  std::filesystem::remove_all(folder);
  return status;
}
