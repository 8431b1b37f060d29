// A large library that is loaded on first use, so that importing Headrace stays quick.
#pragma once

#include <string>

namespace headrace {

class LazyLibrary {
 public:
  struct Names {
    std::string need;     // such as "URLs need libcurl"
    std::string bundled;  // the file that a release has beside libheadrace.so
    std::string system;   // the one that a build from source takes
    std::string cure;     // how to install the latter
  };

  static bool is_bundled();

  // This and `find` throw an error of the kind kSystem. The library is never unloaded.
  explicit LazyLibrary(Names names);

  template <class Function>
  void find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;
  void* require_found(void* found) const;

  Names names_;
  void* handle_;
};

}  // namespace headrace
