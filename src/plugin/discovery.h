// Finds the plugins that came into the process without Headrace: by a plain dlopen, by being linked
// to the program, or as a part of it.
//
// A plugin does not announce itself, since it links to nothing and Headrace may not be there yet.
// Instead each look-up of an operator asks the system's loader what is new.
#pragma once

namespace headrace::plugin {

// `after_miss` also tries again what was refused, and looks for entry points that cannot be called.
void discover(bool after_miss);

// While this lasts, its thread discovers nothing: a library that is being opened is not ready, and
// publishing one looks operators up.
class DiscoveryPause {
 public:
  DiscoveryPause();
  ~DiscoveryPause();
  DiscoveryPause(const DiscoveryPause&) = delete;
  DiscoveryPause& operator=(const DiscoveryPause&) = delete;

 private:
  bool was_paused_;
};

}  // namespace headrace::plugin
