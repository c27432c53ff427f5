// A service whose relays and consumers come from a file: configured STORE stela.toml
#include <iostream>

#include <spdlog/spdlog.h>

#include <stela/stela.hpp>

namespace {

void ship(const stela::EventView& order, stela::UnitOfWork& work) {
  work.append("shipment-" + order.id.str(), stela::Expect::no_stream,
              {{.type = "ShipmentPlanned"}});
}

void page(const stela::DeadLetter& dead) {
  spdlog::critical("{} gave up on {}: {}", dead.name, dead.publication.stream,
                   dead.publication.error);
}

void serve(const std::string& folder, const std::string& file) {
  stela::set_logger(spdlog::default_logger());
  const stela::Handler shipping({"OrderPlaced"}, ship);

  auto config = stela::Config::load(file, stela::all_url_schemes(), {{"ship", shipping}}).value();
  const auto store = stela::Store::open(folder, config.store).value();
  const auto watch = stela::on_dead_letter(store, page).value();
  const auto services = stela::Services::start(store, std::move(config)).value();
  services.wait().value();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: configured STORE FILE.toml");
  serve(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
