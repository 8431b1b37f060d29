// A block of LZ4 is either refused, or decodes as it does byte by byte. No access leaves it.
#include <cstdlib>
#include <vector>

#include "kernels/arrays/lz4.h"

using namespace headrace;
using namespace headrace::kernels;

namespace {

struct Appender {
  void literals(uint32_t /*written*/, uint32_t read, uint32_t count) const {
    out.insert(out.end(), in + read, in + read + count);
  }
  void match(uint32_t written, uint32_t distance, uint32_t count) const {
    for (uint32_t i = 0; i < count; i++) out.push_back(out.at(written - distance + i));
  }

  const uint8_t* in;
  std::vector<uint8_t>& out;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr uint32_t kMaxOutput = 1 << 20;
  const auto bytes = static_cast<uint32_t>(size);
  std::vector<uint8_t> expected;
  const Lz4Outcome outcome = walk_lz4({data, nullptr, bytes, kMaxOutput}, Appender{data, expected});
  const bool is_sound =
      outcome == Lz4Outcome::kTooShort || outcome == Lz4Outcome::kFilled || size == 0;

  for (const size_t room : {expected.size(), expected.size() / 2, expected.size() + 1}) {
    std::vector<uint8_t> out(room);
    bool fills = true;
    try {
      inflate_lz4({data, out.data(), bytes, static_cast<uint32_t>(room)});
    } catch (const Error&) {
      fills = false;
    }
    if (room <= kMaxOutput && fills != (is_sound && out == expected)) std::abort();
  }
  return 0;
}
