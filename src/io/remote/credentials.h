// Credentials that take more to find than a variable, and may expire.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace headrace::io {

// For "aws": key_id, secret, token, region and endpoint. For "google": token and project.
using Credentials = std::map<std::string, std::string, std::less<>>;

// It gives nothing where it finds nothing. It is called on any thread, one call at a time.
using CredentialProvider = std::function<Credentials(const std::string& service)>;

// For a front end that has the vendors' own libraries. Call it before anything is read.
void set_credential_provider(CredentialProvider provider);
Credentials ask_credential_provider(const std::string& service);

// What `find` gave within the last minute for this name, or else gives now.
Credentials remembered_credentials(const std::string& name,
                                   const std::function<Credentials()>& find);

// Makes the next look-ups find them anew, unless that was done just now.
void forget_credentials();

}  // namespace headrace::io
