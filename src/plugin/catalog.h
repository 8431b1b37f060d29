// The plugins of this process: what each has declared, and whether that was accepted.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "plugin/declarations.h"
#include "plugin/library.h"
#include "plugin/linker.h"
#include "plugin/loader.h"

namespace headrace::plugin {

// Safe on any thread.
class Catalog {
 public:
  static Catalog& instance();

  // Publishes a library that the user has named, or throws.
  void add(const Library& library);

  // Takes libraries that the system's loader brought in. Publishes all that it can of these and of
  // earlier ones, and warns of the rest.
  void adopt(std::vector<Library> libraries);

  // For a library whose entry point cannot be called.
  void refuse(const std::string& path, const std::string& cause);

  std::vector<Loaded> loaded();
  std::vector<Refused> refused();

 private:
  struct Answer {
    HeadraceRegistrar registrar;  // with the declarations that are not published
    bool is_published = false;
  };

  Answer& ask(const EntryPoint& entry);

  // Returns whether that added anything.
  bool publish(const Library& library, bool lists_empty);

  // Returns whether the cause is news.
  bool note_refusal(const Library& library, const std::string& cause);

  std::recursive_mutex mutex_;  // an entry point may load other plugins
  std::map<void*, Answer> answers_;
  std::set<void*> claimed_;  // entry points of libraries that were named or adopted
  std::vector<Library> adopted_;
  Linker linker_;
  std::vector<Loaded> loaded_;
  std::map<std::string, Refused> refused_;  // by path
};

}  // namespace headrace::plugin
