#include "io/remote/credentials.h"

#include <chrono>
#include <mutex>
#include <utility>

#include "io/remote/per_process.h"

namespace headrace::io {
namespace {

// The vendors' libraries renew credentials some minutes before they expire.
constexpr std::chrono::seconds kRemembered{60}, kJustNow{1};

struct KnownCredentials {
  struct Found {
    Credentials credentials;
    std::chrono::steady_clock::time_point time;
  };

  void drop_older_than(std::chrono::seconds age) {
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(by_name, [&](const auto& entry) { return now - entry.second.time > age; });
  }

  std::mutex mutex;
  std::map<std::string, Found> by_name;
};

CredentialProvider& credential_provider() {
  static auto* const provider = new CredentialProvider;  // reads may outlive static destructors
  return *provider;
}

}  // namespace

void set_credential_provider(CredentialProvider provider) {
  credential_provider() = std::move(provider);
}

Credentials ask_credential_provider(const std::string& service) {
  return credential_provider() ? credential_provider()(service) : Credentials();
}

Credentials remembered_credentials(const std::string& name,
                                   const std::function<Credentials()>& find) {
  auto& known = per_process<KnownCredentials>();
  const std::lock_guard lock(known.mutex);
  known.drop_older_than(kRemembered);
  if (!known.by_name.contains(name)) {
    Credentials found = find();
    known.by_name[name] = {std::move(found), std::chrono::steady_clock::now()};
  }
  return known.by_name[name].credentials;
}

void forget_credentials() {
  auto& known = per_process<KnownCredentials>();
  const std::lock_guard lock(known.mutex);
  known.drop_older_than(kJustNow);
}

}  // namespace headrace::io
