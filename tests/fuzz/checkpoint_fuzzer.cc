// A checkpoint is either refused, or survives being saved and loaded again.
#include <zlib.h>

#include <cstdlib>
#include <string>

#include "core/error.h"
#include "exec/checkpoint/checkpoint.h"

using namespace headrace;

namespace {

void try_to_load(const std::string& bytes) {
  std::string saved;
  try {
    saved = serialize_checkpoint(parse_checkpoint(bytes));
  } catch (const Error&) {
    return;
  }
  if (serialize_checkpoint(parse_checkpoint(saved)) != saved) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::string bytes(data, size);
  try_to_load(bytes);

  // Again with the right checksum, or no mutation would get past it.
  if (size < 4) return 0;
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(data), size - 4);
  for (size_t i = 0; i < 4; i++) bytes[size - 4 + i] = static_cast<char>(checksum >> 8 * i);
  try_to_load(bytes);
  return 0;
}
