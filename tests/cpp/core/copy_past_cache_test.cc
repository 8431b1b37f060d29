#include "core/copy_past_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "core/simd_targets.h"
#include "kernels/guarded_bytes.h"

#include <hwy/targets.h>

namespace headrace {
namespace {

TEST(CopyPastCache, CopiesExactlyItsBytesAtAnyAlignmentOnEveryInstructionSet) {
  std::mt19937 random(1);
  GuardedBytes source;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int round = 0; round < 200; round++) {
      const size_t bytes = round == 0 ? 0 : random() % 3000, offset = random() % 64;
      auto* from = reinterpret_cast<std::byte*>(source.take(bytes, round % 2 == 0));
      std::generate_n(from, bytes, [&] { return static_cast<std::byte>(random()); });
      std::vector<std::byte> copied(bytes + 128, std::byte{7}), expected = copied;
      std::copy_n(from, bytes, expected.data() + offset);
      copy_past_cache(copied.data() + offset, from, bytes);
      EXPECT_EQ(copied, expected) << hwy::TargetName(target) << ", " << bytes << " bytes";
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace headrace
