#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "core/convert.h"
#include "core/random.h"

namespace headrace {
namespace {

TEST(Convert, RoundsHalfAwayFromZeroAndSaturates) {
  EXPECT_EQ(convert<int>(2.5f), 3);
  EXPECT_EQ(convert<int>(-0.5f), -1);
  EXPECT_EQ(convert<uint8_t>(300), 255);
  EXPECT_EQ(convert<uint8_t>(-3), 0);
  EXPECT_EQ(convert<int8_t>(uint64_t{1} << 63), 127);
  EXPECT_EQ(convert<uint64_t>(int8_t{-1}), 0u);
  EXPECT_EQ(convert<int64_t>(1e30f), std::numeric_limits<int64_t>::max());
  EXPECT_EQ(convert<int>(std::nanf("")), 0);
  EXPECT_TRUE(convert<bool>(0.25f));
}

TEST(Half, EveryValueSurvivesARoundTrip) {
  for (uint32_t bits = 0; bits <= 0xFFFF; bits++) {
    const auto value = static_cast<float>(Half{static_cast<uint16_t>(bits)});
    if (std::isnan(value)) continue;
    ASSERT_EQ(Half::from(value).bits, bits);
  }
}

TEST(Half, RoundsTiesToEven) {
  EXPECT_EQ(static_cast<float>(Half::from(2049)), 2048);
  EXPECT_EQ(static_cast<float>(Half::from(2051)), 2052);
  EXPECT_EQ(static_cast<float>(Half::from(0x1.8p-24f)), 0x1p-23f);
  EXPECT_TRUE(std::isinf(static_cast<float>(Half::from(65520))));
}

// The known answer that Salmon and others publish with Random123.
TEST(Random, IsPhilox4x32With10Rounds) {
  Random random(0, 0);
  EXPECT_EQ(random.bits(), 0xE169C58D6627E8D5);
  EXPECT_EQ(random.bits(), 0x9B00DBD8BC57AC4C);
}

}  // namespace
}  // namespace headrace
