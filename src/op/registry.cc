#include "op/registry.h"

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "core/error.h"
#include "op/discovery.h"

namespace headrace::registry {
namespace {

using Schemas = std::map<std::string, OpSchema, std::less<>>;

struct Registry {
  std::mutex mutex;
  Schemas schemas;
  Discovery discovery{[](bool) {}, [](std::string_view) { return std::string(); }};
};

Registry& instance() {
  static auto* const registry = new Registry;  // workers may outlive static destructors
  return *registry;
}

const OpSchema* find_added(std::string_view name) {
  Registry& registry = instance();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.schemas.find(name);
  return found == registry.schemas.end() ? nullptr : &found->second;
}

}  // namespace

void set_discovery(const Discovery& discovery) { instance().discovery = discovery; }

void add(std::vector<OpSchema> schemas) {
  Registry& registry = instance();
  const std::lock_guard lock(registry.mutex);
  Schemas added;
  for (OpSchema& schema : schemas) {
    const std::string name = schema.name;
    require(!registry.schemas.contains(name) && added.emplace(name, std::move(schema)).second,
            "there is already an operator named {}", name);
  }
  registry.schemas.merge(added);
}

const OpSchema* find(std::string_view name) {
  instance().discovery.update(false);
  if (const OpSchema* schema = find_added(name)) return schema;
  instance().discovery.update(true);
  return find_added(name);
}

const OpSchema& get(std::string_view name) {
  if (const OpSchema* schema = find(name)) return *schema;
  const std::string reason = instance().discovery.explain(name);
  require(reason.empty(), "unknown operator {}: {}", name, reason);
  fail("unknown operator {}: Headrace does not have it; if it is a plugin's, load that first",
       name);
}

std::vector<const OpSchema*> all() {
  Registry& registry = instance();
  registry.discovery.update(false);
  const std::lock_guard lock(registry.mutex);
  std::vector<const OpSchema*> result;
  result.reserve(registry.schemas.size());
  for (const auto& [name, schema] : registry.schemas) result.push_back(&schema);
  return result;
}

}  // namespace headrace::registry
