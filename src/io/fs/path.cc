#include "io/fs/path.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <locale>
#include <system_error>

#include "core/error.h"

namespace headrace::io {

std::string folder_of(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

std::string join_path(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path.append(folder).append(folder.ends_with('/') ? "" : "/").append(name);
  return path;
}

void check_path(std::string_view path) {
  if (const size_t zero = path.find('\0'); zero != std::string_view::npos) {
    fail(ErrorKind::kValue, "a path has a zero byte after \"{}\"", path.substr(0, zero));
  }
}

bool may_pass(int error_number) {
  constexpr std::array kPassing{EMFILE,    ENFILE,       ENOMEM,   EAGAIN,     EIO,
                                ESTALE,    ETIMEDOUT,    ENOTCONN, ECONNRESET, ECONNABORTED,
                                EHOSTDOWN, EHOSTUNREACH, ENETDOWN, ENETUNREACH};
  return std::ranges::count(kPassing, error_number) > 0;
}

void fail_on_path(std::string_view action, std::string_view path, int error_number) {
  const bool missing = error_number == ENOENT;
  std::string cause = std::generic_category().message(error_number);
  cause[0] = std::tolower(cause[0], std::locale::classic());
  if (missing && path.find("://") != std::string_view::npos) {
    cause = "URLs are not supported; mount the storage or copy the data, and give a local path";
  }
  fail(missing                  ? ErrorKind::kNotFound
       : may_pass(error_number) ? ErrorKind::kSystem
                                : ErrorKind::kIo,
       "cannot {} \"{}\": {}", action, path, cause);
}

}  // namespace headrace::io
