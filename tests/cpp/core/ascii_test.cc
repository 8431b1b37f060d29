#include "core/ascii.h"

#include <gtest/gtest.h>

#include <cstdint>

namespace headrace {
namespace {

TEST(Ascii, ANumberMustBeAllOfTheTextAndFitItsType) {
  EXPECT_EQ(parse_number<int>("-12"), -12);
  EXPECT_EQ(parse_number<double>("2.5e1"), 25);
  EXPECT_EQ(parse_number<uint8_t>("fF", 16), 255);
  for (const char* text : {"", " 1", "1 ", "+1", "-1", "1.0", "256"}) {
    EXPECT_EQ(parse_number<uint8_t>(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_number<int>(without_plus("+1")), 1);
  EXPECT_EQ(parse_number<int>(without_plus("+-1")), std::nullopt);
}

TEST(Ascii, SplittingKeepsEmptyParts) {
  using Parts = std::vector<std::string_view>;
  EXPECT_EQ(split_at(',', ""), Parts{""});
  EXPECT_EQ(split_at(',', ",a,,bc,"), (Parts{"", "a", "", "bc", ""}));
}

}  // namespace
}  // namespace headrace
