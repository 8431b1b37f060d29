// An object on a server, pinned to the version that it had when it was opened.
#pragma once

#include <memory>
#include <string>

#include "io/remote/remote_file_system.h"

namespace headrace::io {

enum class RemoteUse { kWhole, kRanges };

// Makes one request. For kWhole, that brings all of a small object.
std::unique_ptr<File> open_remote_file(const RemoteFileSystem& storage, const std::string& url,
                                       RemoteUse use);

}  // namespace headrace::io
