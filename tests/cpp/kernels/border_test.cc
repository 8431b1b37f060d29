#include "kernels/common/border.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

namespace headrace::kernels {
namespace {

// Nine places on each side, as numpy.pad fills them.
std::string padded_with(std::string_view row, Border border) {
  std::string result;
  const auto size = static_cast<int>(row.size());
  for (int position = -9; position < size + 9; position++) {
    const int source = inside(position, size, border);
    EXPECT_EQ(inside<int64_t>(position, size, border), source);
    result += source < 0 ? '.' : row.at(source);
  }
  return result;
}

TEST(Border, RepeatsBeyondOnePeriod) {
  EXPECT_EQ(padded_with("abc", Border::kConstant), ".........abc.........");
  EXPECT_EQ(padded_with("abc", Border::kClamp), "aaaaaaaaaabcccccccccc");
  EXPECT_EQ(padded_with("abc", Border::kReflect), "cbaabccbaabccbaabccba");
  EXPECT_EQ(padded_with("abc", Border::kMirror), "babcbabcbabcbabcbabcb");
  EXPECT_EQ(padded_with("abc", Border::kWrap), "abcabcabcabcabcabcabc");
  EXPECT_EQ(padded_with("a", Border::kMirror), std::string(19, 'a'));
}

TEST(Border, TheFormsWithoutBranchesAgree) {
  for (int size = 2; size < 6; size++) {
    for (int position = -3 * (size - 1); position <= 3 * (size - 1); position++) {
      EXPECT_EQ(clamp_inside(position, size), inside(position, size, Border::kClamp));
      EXPECT_EQ(mirror_inside(position, size), inside(position, size, Border::kMirror));
    }
  }
}

}  // namespace
}  // namespace headrace::kernels
