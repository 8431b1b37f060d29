// Zip archives, with Zip64, whose members are stored or deflated. NumPy's .npz files are such.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/fs/byte_source.h"

namespace headrace::io::zip {

struct Member {
  std::string name;  // a folder's ends in a slash
  uint64_t header = 0, stored_size = 0, size = 0;
  uint32_t checksum = 0;
  uint16_t method = 0, flags = 0;
};

inline bool begins_archive(std::string_view head) {
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

// In byte order of their names, each of which comes once.
std::vector<Member> list(const ByteSource& archive);

// Checks the content against its checksum.
std::string extract(const ByteSource& archive, const Member& member);

// The .npy file of that array in a .npz file or, without a name, of its only one.
std::string extract_array(const ByteSource& archive, const std::optional<std::string>& name);

}  // namespace headrace::io::zip
