#include "io/fs/path.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <locale>
#include <system_error>

#include "core/error.h"
#include "io/fs/url.h"

namespace headrace::io {

std::string folder_of(std::string_view path) {
  const std::string_view bare = before_query(path);
  return std::string(bare.substr(0, bare.rfind('/') + 1)).append(path.substr(bare.size()));
}

std::string join_path(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/') || !scheme_of(name).empty()) return std::string(name);
  if (is_http(folder)) {
    const std::string_view bare = before_query(folder);
    return fmt::format("{}{}{}{}", bare, bare.ends_with('/') ? "" : "/", percent_encode(name, "/"),
                       folder.substr(bare.size()));
  }
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path.append(folder).append(folder.ends_with('/') ? "" : "/").append(name);
  return path;
}

size_t end_of_archive_name(std::string_view path, size_t from) {
  path = before_query(path);
  for (size_t dot = path.find('.', from); dot != path.npos; dot = path.find('.', dot + 1)) {
    const std::string_view ending = path.substr(dot, 4);
    if (ending != ".zip" && ending != ".ZIP" && ending != ".npz") continue;
    if (dot + 4 == path.size() || path[dot + 4] == '/') return dot + 4;
  }
  return path.npos;
}

void check_path(std::string_view path) {
  if (const size_t zero = path.find('\0'); zero != std::string_view::npos) {
    fail(ErrorKind::kValue, "a path has a zero byte after \"{}\"", path.substr(0, zero));
  }
}

void check_writable(std::string_view path) {
  check_path(path);
  if (!scheme_of(path).empty()) {
    fail(ErrorKind::kValue, "cannot write \"{}\": URLs are only read, so give a local path", path);
  }
}

bool is_transient(int error_number) {
  constexpr std::array kTransient{EMFILE,    ENFILE,       ENOMEM,   EAGAIN,     EIO,
                                  ESTALE,    ETIMEDOUT,    ENOTCONN, ECONNRESET, ECONNABORTED,
                                  EHOSTDOWN, EHOSTUNREACH, ENETDOWN, ENETUNREACH};
  return std::ranges::count(kTransient, error_number) > 0;
}

void fail_on_path(std::string_view action, std::string_view path, int error_number) {
  const bool missing = error_number == ENOENT;
  std::string cause = std::generic_category().message(error_number);
  cause[0] = std::tolower(cause[0], std::locale::classic());
  if (missing && !scheme_of(path).empty()) {
    cause = "this scheme is not built in, and only Python can read others, through fsspec";
  }
  fail(missing                      ? ErrorKind::kNotFound
       : is_transient(error_number) ? ErrorKind::kSystem
                                    : ErrorKind::kIo,
       "cannot {} \"{}\": {}", action, path, cause);
}

}  // namespace headrace::io
