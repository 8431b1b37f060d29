#include "plugin/catalog.h"

#include <algorithm>
#include <utility>

#include "core/warning.h"
#include "plugin/boundary.h"
#include "plugin/host.h"

namespace headrace::plugin {
namespace {

void* address_of(const EntryPoint& entry) { return reinterpret_cast<void*>(entry.function); }

void warn_of_refusal(const std::string& path, const std::string& cause) {
  warn(fmt::format("the operators of {} were refused: {}", path, cause));
}

}  // namespace

Catalog& Catalog::instance() {
  static auto* const catalog = new Catalog;  // workers may outlive static destructors
  return *catalog;
}

void Catalog::add(const Library& library) {
  const std::lock_guard lock(mutex_);
  for (const EntryPoint& entry : library.entry_points) claimed_.insert(address_of(entry));
  try {
    require(library.flaw.empty(), "{}", library.flaw);
    publish(library, true);
  } catch (const Error& error) {
    note_refusal(library, error.what());
    throw;
  }
}

void Catalog::adopt(std::vector<Library> libraries) {
  const std::lock_guard lock(mutex_);
  for (Library& library : libraries) {
    const bool is_new = claimed_.insert(address_of(library.entry_points.back())).second;
    if (is_new) adopted_.push_back(std::move(library));
  }
  // A schema's parent may be in a library that comes later.
  std::map<const Library*, std::string> causes;
  for (bool has_added = true; std::exchange(has_added, false);) {
    causes.clear();
    for (const Library& library : adopted_) {
      try {
        has_added |= publish(library, false);
      } catch (const Error& error) {
        causes[&library] = error.what();
      }
    }
  }
  for (const auto& [library, cause] : causes) {
    if (note_refusal(*library, cause)) warn_of_refusal(library->path, cause);
  }
}

void Catalog::refuse(const std::string& path, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (note_refusal({path}, cause)) warn_of_refusal(path, cause);
}

std::vector<Loaded> Catalog::loaded() {
  const std::lock_guard lock(mutex_);
  return loaded_;
}

std::vector<Refused> Catalog::refused() {
  const std::lock_guard lock(mutex_);
  std::vector<Refused> all;
  all.reserve(refused_.size());
  for (const auto& [path, refused] : refused_) all.push_back(refused);
  return all;
}

// An entry point is called once, however often its library is tried, unless it wants more.
Catalog::Answer& Catalog::ask(const EntryPoint& entry) {
  const auto [found, is_new] = answers_.try_emplace(address_of(entry));
  HeadraceRegistrar& registrar = found->second.registrar;
  try {
    const bool has_more = std::exchange(registrar.asks_again, false) && registrar.refusal.empty();
    if (is_new || has_more) call(entry.function, &host(), &registrar);
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (registrar.refusal.empty()) registrar.refusal = error.what();
  }
  return found->second;
}

bool Catalog::publish(const Library& library, bool lists_empty) {
  Loaded plugin{library.path};
  Declarations declarations;
  std::vector<Answer*> answers;
  for (const EntryPoint& entry : library.entry_points) {
    Answer& answer = ask(entry);
    require(answer.registrar.refusal.empty(), "{}; mend the plugin and build it again",
            answer.registrar.refusal);
    if (answer.is_published && answer.registrar.declarations.empty()) continue;
    declarations.merge(answer.registrar.declarations);
    answers.push_back(&answer);
    plugin.abi = std::max(plugin.abi, entry.abi);
  }
  if (answers.empty() || (declarations.empty() && !lists_empty)) return false;

  plugin.operators = linker_.publish(declarations, library.path);
  for (Answer* answer : answers) {
    answer->registrar.declarations = {};
    answer->is_published = true;
  }
  loaded_.push_back(std::move(plugin));
  refused_.erase(library.path);
  return true;
}

bool Catalog::note_refusal(const Library& library, const std::string& cause) {
  Refused refused{library.path, cause};
  for (const EntryPoint& entry : library.entry_points) {
    const auto answer = answers_.find(address_of(entry));
    if (answer == answers_.end() || !answer->second.registrar.refusal.empty()) {
      refused.operators.clear();
      break;
    }
    const Declarations& declared = answer->second.registrar.declarations;
    for (const auto& [name, schema] : declared.schemas) refused.operators.insert(name);
    for (const auto& [name, code] : declared.implementations) refused.operators.insert(name);
  }
  return std::exchange(refused_[library.path], std::move(refused)).cause != cause;
}

}  // namespace headrace::plugin
