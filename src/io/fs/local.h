// The files that the operating system serves.
#pragma once

#include "io/fs/file_system.h"

namespace headrace::io {

const FileSystem& local_file_system();

}  // namespace headrace::io
