#pragma once

#include <optional>
#include <string_view>

#include <stela/store/store.hpp>

namespace stela {

/// Which tenants a handle's calls see.
class Tenancy {
 public:
  using Tenant = std::optional<std::string_view>;

  /// The tenant of a tenant's handle.
  static Tenant bound(const Store& store) {
    return store.tenant_ ? Tenant(*store.tenant_) : std::nullopt;
  }

  /// The one that is named, else the handle's, else the scope's. Nothing if there is none of these.
  static Result<Tenant> of_call(const Store& store, Tenant named = {});
  /// The same for a call that is about one tenant, which by default is the empty one.
  static Result<std::string_view> single(const Store& store, Tenant named = {});

  static Result<Store> bind(Store store, std::string_view tenant);

  /// A handle for the library's own work, which neither a tenant nor a scope narrows.
  static Store whole(Store store);

  /// For starting something whose name and progress belong to the whole store.
  static Result<void> refuse_bound(const Store& store, std::string_view noun);

  static Error foreign(std::string_view bound, std::string_view other);
};

}  // namespace stela
