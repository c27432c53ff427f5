#include <filesystem>
#include <future>

#include "support/stores.hpp"

using namespace stela;
using namespace stela::testing;

TEST_CASE("a scope stamps events, and an inner one or an argument overrides single fields") {
  const Store store = Store::in_memory().value();
  {
    const ContextScope request({.principal = "ann", .correlation_id = "request-1"});
    store.append("s", 0, event_with("")).value();
    {
      const ContextScope inner({.principal = "bob", .locale = "it"});
      store.commit(Commit().append("s", 1, event_with(""))).value();
    }
    std::promise<Context> restored;
    store
        .append_async("s", 2, event_with(""),
                      [&](const Result<Appended>&) { restored.set_value(current_context()); },
                      {.context = {.locale = "de"}})
        .value();
    CHECK(restored.get_future().get() == current_context());
  }
  store.append("s", 3, event_with("")).value();

  const auto events = events_of(store);
  CHECK(events[0].context == ContextView{.principal = "ann", .correlation_id = "request-1"});
  CHECK(events[1].context ==
        ContextView{.principal = "bob", .correlation_id = "request-1", .locale = "it"});
  CHECK(events[2].context ==
        ContextView{.principal = "ann", .correlation_id = "request-1", .locale = "de"});
  CHECK(events[3].context == ContextView{});
}

TEST_CASE("a tenant's handle, or its scope, sees only that tenant's streams, ids and tables") {
  const Store store = Store::in_memory().value();
  const Store acme = store.for_tenant("acme").value();
  const auto fill = [](const Store& handle, const std::string& text) {
    handle.append("s", 0, Event{.type = "T", .data = text, .id = "1", .tags = {"g"}}).value();
    handle.commit(Commit().append("only-" + text, 0, event_with(text)).put("t", "k", text)).value();
  };
  fill(store, "default");
  fill(acme, "acme");
  fill(store.for_tenant("acme2").value(), "acme2");

  const bool by_scope = GENERATE(false, true);
  const ContextScope scope({.tenant = by_scope ? "acme" : ""});
  const Store& seen = by_scope ? store : acme;
  CHECK(payloads(events_of(seen)) == Texts{"acme", "acme"});
  CHECK(payloads(events_of(seen, {.tags = {"g"}})) == Texts{"acme"});
  CHECK(payloads(events_in(seen, "s")) == Texts{"acme"});
  CHECK(seen.version("only-default").value() == 0);
  CHECK(seen.find("1").value()->data == "acme");
  CHECK(seen.get("t", "k").value() == "acme");
  Texts names;
  seen.streams([&](const StreamView& stream) { names.emplace_back(stream.name); }).value();
  seen.scan("t", {}, [&](std::string_view, std::string_view row) { names.emplace_back(row); })
      .value();
  CHECK(names == Texts{"only-acme", "s", "acme"});
}

TEST_CASE("a tenant's handle cannot be made to reach another tenant") {
  using namespace std::string_view_literals;
  const Store store = Store::in_memory().value();
  const Store acme = store.for_tenant("acme").value();
  const auto nothing = [](const auto&) {};
  const Context globex{.tenant = "globex"};
  const std::vector codes{code_of(acme.for_tenant("globex")),
                          code_of(acme.for_tenant("")),
                          code_of(acme.append("s", 0, event_with(""), {globex})),
                          code_of(acme.commit(Commit().append("s", 0, event_with(""), globex))),
                          code_of(acme.commit_async(Commit().put({"t", "globex"}, "k", ""), {})),
                          code_of(acme.commit(Commit().expect_row({"t", "globex"}, "k", ""))),
                          code_of(acme.read("s", {.tenant = "globex"}, nothing)),
                          code_of(acme.read_all({.tenant = ""}, nothing)),
                          code_of(acme.streams({.tenant = "globex"}, nothing)),
                          code_of(acme.version("s", "globex")),
                          code_of(acme.find("1", {.tenant = "globex"})),
                          code_of(acme.get({"t", "globex"}, "k")),
                          code_of(acme.get("t\0globex"sv, "k")),
                          code_of(store.for_tenant("bad\nname"))};
  CHECK(codes == decltype(codes)(codes.size(), ErrorCode::bad_input));
  CHECK(store.position() == 0);
}

TEST_CASE("a store in memory leaves nothing behind") {
  const auto open_in_memory = [] {
    std::vector<std::filesystem::path> files;
    for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code gone;
      const auto target = std::filesystem::read_symlink(descriptor, gone);
      if (target.filename() == "stela.lock") files.push_back(target.parent_path());
    }
    return files;
  };
  std::filesystem::path folder;
  {
    const Store store = Store::in_memory().value();
    store.append("s", 0, event_with("kept for now")).value();
    folder = open_in_memory().at(0);
    CHECK(folder.parent_path() == "/dev/shm");
  }
  CHECK_FALSE(std::filesystem::exists(folder));
}
