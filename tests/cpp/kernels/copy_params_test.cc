#include <gtest/gtest.h>

#include "kernels/copy/copy.h"
#include "kernels/copy_cases.h"

namespace headrace::kernels {
namespace {

TEST(CopyParams, ComposedCopyEqualsOneAfterTheOther) {
  CopyCases cases(1);
  for (int round = 0; round < 1000; round++) {
    CopyCase first = cases.geometry(cases.shape(round % 5), false);
    CopyCase second = cases.geometry(first.out_shape, true);
    first.input = cases.data(first.in_shape, first.in_dtype);
    second.out_dtype = cases.dtype();
    if (round % 2 == 0) {
      cases.add_values(first, true);
      first.out_dtype = second.in_dtype = second.out_dtype;
      second.params.fill = {7};
    } else {
      cases.add_values(second, true);
    }
    second.input = first.expected();

    CopyCase both = first;
    both.out_shape = second.out_shape;
    both.out_dtype = second.out_dtype;
    both.params = compose(first.params, second.params, second.out_shape);
    ASSERT_TRUE(both.gives(second.expected().data())) << "round " << round;
  }
}

TEST(CopyParams, SourceRegionIsAllThatIsNeededAndNoMore) {
  CopyCases cases(2);
  for (int round = 0; round < 1000; round++) {
    const int rank = round % 5;
    const CopyCase whole = cases.any(rank, DType::kInt16, DType::kInt16, false);
    const Box region = source_region(whole.params, rank);

    CopyCase cut{whole.in_shape, region.extent, DType::kInt16, DType::kInt16, {}, whole.input};
    for (int axis = 0; axis < rank; axis++) {
      ASSERT_GE(region.start[axis], 0);
      ASSERT_LE(region.start[axis] + region.extent[axis], whole.in_shape[axis]);
      cut.params.axes[axis] = {axis, region.start[axis], 1, 0, region.extent[axis]};
    }
    CopyCase rebased = whole;
    rebased.in_shape = region.extent;
    rebased.input = cut.expected();
    rebase(rebased.params, region.start);
    ASSERT_TRUE(whole.gives(rebased.expected().data())) << "round " << round;

    for (int k = 0; k < rank && region.extent.volume() > 0; k++) {
      const CopyAxis& axis = rebased.params.axes[k];
      const int64_t a = axis.start + axis.begin * axis.step;
      const int64_t b = axis.start + (axis.end - 1) * axis.step;
      EXPECT_EQ(std::min(a, b), 0);
      EXPECT_EQ(std::max(a, b), region.extent[axis.source] - 1);
    }
  }
}

TEST(CopyParams, IdentityMeansThatNoByteMoves) {
  CopyCases cases(3);
  int identities = 0;
  for (int round = 0; round < 1000; round++) {
    const CopyCase copy = cases.any(round % 4, DType::kInt64, DType::kInt64, round % 7 == 0);
    if (!is_identity(copy.job(nullptr, nullptr))) continue;
    identities++;
    ASSERT_EQ(copy.expected(), copy.input) << "round " << round;
  }
  EXPECT_GT(identities, 100);
}

TEST(CopyParams, MovingOrMirroringAnAxisOfOneIsAnIdentity) {
  CopyCase copy{{4, 5, 1}, {1, 4, 5}};
  copy.params.axes = {{{2, 0, -1, 0, 1}, {0, 0, 1, 0, 4}, {1, 0, 1, 0, 5}}};
  EXPECT_TRUE(is_identity(copy.job(nullptr, nullptr)));
  copy.out_dtype = DType::kInt8;
  EXPECT_FALSE(is_identity(copy.job(nullptr, nullptr)));
}

}  // namespace
}  // namespace headrace::kernels
