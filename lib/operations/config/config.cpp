#include <algorithm>
#include <set>

#include <stela/follow/follow.hpp>
#include <stela/operations/config.hpp>

#include "base/event_rules.hpp"
#include "base/guarded.hpp"
#include "base/text.hpp"
#include "operations/argument_kinds.hpp"
#include "operations/config/expanded_url.hpp"
#include "operations/config/section.hpp"
#include "operations/config/values.hpp"
#include "store/database/memory_plan.hpp"

namespace stela {
namespace config {
namespace {

using Names = std::vector<std::string>;

Error refuse(std::string why) { return {ErrorCode::bad_input, std::move(why)}; }

Result<std::uint64_t> bytes_from(std::uint64_t least, const std::string& text) {
  const std::uint64_t size = STELA_TRY(bytes(text));
  if (size >= least) return size;
  return refuse(fmt::format("{} is too little; the least is {} bytes", excerpt(text), least));
}

void read_store(Section& table, StoreOptions& store) {
  table.value("durability", store.durability, durability);
  table.value("memory_budget", store.memory_budget,
              std::bind_front(bytes_from, MemoryPlan::least_budget));
  table.value("source", store.source, stored_name);
  table.value("lock_timeout", store.lock_timeout, argument::duration);
  table.value("close_timeout", store.close_timeout, argument::duration);
  table.value("max_async_commits", store.max_async_commits, argument::ordinal);
  table.value("min_free_disk_bytes", store.min_free_disk_bytes, bytes);
  table.value("operator_socket", store.operator_socket, flag);
  table.section("retention", [&](Section& retention) {
    retention.require("max_age", "how long events are kept, such as \"30d\"");
    retention.value("max_age", store.retention.max_age, argument::duration);
    retention.list("prefixes", store.retention.prefixes, stored_name);
  });
}

void read_delivery(Section& table, Ordering& order, RetryPolicy& policy) {
  table.value("ordering", order, ordering);
  table.section("retry", [&](Section& retry) {
    retry.value("max_attempts", policy.max_attempts, argument::ordinal);
    retry.value("first_delay", policy.first_delay, argument::duration);
    retry.value("max_delay", policy.max_delay, argument::duration);
    retry.value("max_probe_delay", policy.max_probe_delay, positive_duration);
  });
}

void read_filter(Section& table, RelayOptions& options) {
  Names types;
  Names prefixes;
  Names tenants;
  table.list("types", types, stored_name);
  table.list("prefixes", prefixes, stored_name);
  table.list("tenants", tenants, argument::any_text);
  if (types.empty() && prefixes.empty() && tenants.empty()) return;
  options.filter = [=](const EventView& event) {
    const auto admits = [](const Names& names, std::string_view name) {
      return names.empty() || std::ranges::find(names, name) != names.end();
    };
    const auto leads = [&](const std::string& prefix) { return event.stream.starts_with(prefix); };
    // Whoever has had a stream's events must hear of their erasure.
    return (admits(types, event.type) || event.type == erasure_type) &&
           admits(tenants, event.context.tenant) &&
           (prefixes.empty() || std::ranges::any_of(prefixes, leads));
  };
}

/// The result of `make`, whose errors show no variable's value.
template <class Make>
auto from_url(const ExpandedUrl& url, Make make) {
  auto made = result_of("the URL's scheme", [&] { return make(url.text()); });
  return made ? std::move(made) : url.conceal(std::move(made).error());
}

// Only `open` finds a missing secret or a setting that the broker's client refuses, so it is tried
// on a spare, unless that would create a file.

Result<std::shared_ptr<Transport>> checked_transport(const std::string& url,
                                                     const UrlSchemes& schemes) {
  const auto spare = STELA_TRY(transport_for(url, schemes));
  const Destination destination = spare->destination();
  STELA_TRY(spare->check(destination.topic));
  if (destination.kind != "file") STELA_TRY(spare->open({}));
  return transport_for(url, schemes);
}

Result<std::shared_ptr<Source>> checked_source(
    const std::function<Result<std::shared_ptr<Source>>()>& make) {
  // The service that this file is to replace may still have an endpoint's port.
  const Result<void> opened = STELA_TRY(make())->open();
  if (!opened && opened.error().code == ErrorCode::bad_input) return opened.error();
  return make();
}

class Loader {
 public:
  Loader(const UrlSchemes& schemes, const std::vector<NamedHandler>& handlers)
      : schemes_(schemes), handlers_(handlers) {}

  Result<Config> load(const std::string& path) {
    const Node document = STELA_TRY(read_document(path));
    Mistakes mistakes(path);
    Section::read(document, "", mistakes, [&](Section& file) {
      file.section("store", [&](Section& table) { read_store(table, config_.store); });
      file.each_section("relays", [&](Section& table) { read_relay(table); });
      file.each_section("consumers", [&](Section& table) { read_consumer(table); });
      file.each_section("followers", [&](Section& table) { read_follower(table); });
    });
    for (const NamedHandler& handler : handlers_) {
      if (std::ranges::count(handlers_, handler.name, &NamedHandler::name) > 1) {
        mistakes.add(0,
                     fmt::format("the program has two handlers named {}", excerpt(handler.name)));
      } else if (!used_handlers_.contains(handler.name)) {
        mistakes.add(
            0, fmt::format("no consumer names the program's handler {}", excerpt(handler.name)));
      }
    }
    STELA_TRY(mistakes.check());
    return std::move(config_);
  }

 private:
  void read_transport(Section& table, std::string_view key, std::shared_ptr<Transport>& transport) {
    table.value(key, transport, [&](const std::string& text) -> Result<std::shared_ptr<Transport>> {
      return from_url(STELA_TRY(ExpandedUrl::from(text)),
                      [&](const std::string& url) { return checked_transport(url, schemes_); });
    });
  }

  void read_relay(Section& table) {
    auto& relay = config_.relays.emplace_back(Config::RelayEntry{table.name(), table.place()});
    table.expect({}, check_name("name", relay.name));
    table.require("to", "the URL to publish to");
    read_transport(table, "to", relay.transport);
    RelayOptions& options = relay.options;
    table.value("start", options.start, start);
    read_filter(table, options);
    table.value("payloads", options.payloads, argument::payload_format);
    table.each_value("topics", [&](const std::string& type, const std::string& topic) {
      options.topics[type] = topic;
      return relay.transport ? relay.transport->check(topic) : Result<void>();
    });
    read_delivery(table, options.ordering, options.retry);
    table.value("max_blocked_streams", options.max_blocked_streams, argument::ordinal);
  }

  void read_consumer(Section& table) {
    auto& consumer =
        config_.consumers.emplace_back(Config::ConsumerEntry{table.name(), table.place()});
    table.expect({}, check_name("name", consumer.name));
    const Membership membership = read_membership(table);
    table.require("from", "the URL to consume from");
    table.value("from", consumer.source,
                [&](const std::string& text) -> Result<std::shared_ptr<Source>> {
                  return from_url(STELA_TRY(ExpandedUrl::from(text)), [&](const std::string& url) {
                    return checked_source([&] { return source_for(url, membership, schemes_); });
                  });
                });
    table.require("handlers", "the names of the program's handlers that get its messages");
    Names names;
    table.list("handlers", names, [&](const std::string& name) { return enlist(name, consumer); });

    ConsumerOptions& options = consumer.options;
    read_delivery(table, options.ordering, options.retry);
    read_transport(table, "dead_letters", options.dead_letters);
    std::chrono::milliseconds remember_for = options.remember_for;
    table.value("remember_for", remember_for, positive_duration);
    options.remember_for = std::chrono::ceil<std::chrono::seconds>(remember_for);
    table.value("max_unacknowledged", options.max_unacknowledged, argument::ordinal);
    table.value("max_unacknowledged_bytes", options.max_unacknowledged_bytes,
                std::bind_front(bytes_from, 1));
    table.value("max_parked_bytes", options.max_parked_bytes, bytes);
  }

  static Membership read_membership(Section& table) {
    std::string group = table.name();
    bool is_broadcast = false;
    table.value("group", group, stored_name);
    table.value("broadcast", is_broadcast, flag);
    if (is_broadcast && table.has("group")) table.expect("group", refuse("a broadcast has none"));
    return is_broadcast ? Membership::broadcast() : Membership::group(group);
  }

  Result<std::string> enlist(const std::string& name, Config::ConsumerEntry& consumer) {
    const auto handler = std::ranges::find(handlers_, name, &NamedHandler::name);
    if (handler == handlers_.end()) {
      std::vector<std::string_view> known;
      known.reserve(handlers_.size());
      for (const NamedHandler& other : handlers_) known.emplace_back(other.name);
      return refuse(
          fmt::format("the program has no handler {}; {}", excerpt(name), suggestion(name, known)));
    }
    if (std::ranges::count(consumer.handlers, name, &NamedHandler::name) != 0) {
      return refuse(excerpt(name) + " is named twice");
    }
    consumer.handlers.push_back(*handler);
    used_handlers_.insert(name);
    return name;
  }

  void read_follower(Section& table) {
    using SourceFor = decltype(Config::FollowerEntry::source_for);
    auto& follower =
        config_.followers.emplace_back(Config::FollowerEntry{table.name(), table.place()});
    table.expect({}, check_name("name", follower.name));
    std::optional<Membership> group;
    table.value("group", group, [](const std::string& name) -> Result<Membership> {
      return Membership::group(STELA_TRY(stored_name(name)));
    });
    table.require("from", "the URL of the topic to follow");
    table.value("from", follower.source_for, [&](const std::string& text) -> Result<SourceFor> {
      const auto as_member = [schemes = schemes_, url = STELA_TRY(ExpandedUrl::from(text))](
                                 const Membership& membership) {
        return from_url(url, [&](const std::string& address) {
          return checked_source([&] { return follower_source_for(address, membership, schemes); });
        });
      };
      STELA_TRY(as_member(group.value_or(Membership::broadcast())));
      return SourceFor(
          [=](const Store& store) { return as_member(group ? *group : follower_group(store)); });
    });
  }

  const UrlSchemes& schemes_;
  const std::vector<NamedHandler>& handlers_;
  Config config_;
  std::set<std::string> used_handlers_;
};

}  // namespace
}  // namespace config

Result<Config> Config::load(const std::string& path, const UrlSchemes& schemes,
                            const std::vector<NamedHandler>& handlers) {
  return config::Loader(schemes, handlers).load(path);
}

}  // namespace stela
