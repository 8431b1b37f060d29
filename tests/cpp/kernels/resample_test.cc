#include <memory>
#include <optional>
#include <vector>

#include "core/simd_targets.h"
#include "kernels/resample/any_pass.h"
#include "kernels/resample/image_tile.h"
#include "kernels/resample_reference.h"

#include <hwy/targets.h>

namespace headrace::kernels::resample_test {
namespace {

template <class Body>
void for_each_simd_target(const Body& body) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

double error_of(const Case& test, const std::vector<double>& expected) {
  return largest_difference(as_doubles(test.run(), test.job.out.dtype), expected);
}

double tolerance_for(const Case& test) {
  const double noise = size_of(test.job.in.dtype) == 2 ? 0.1 : 1e-3;
  if (test.job.out.dtype == DType::kUint8) return 0.6;
  return noise + (is_integer(test.job.out.dtype) ? 0.5 : 0);
}

TEST(Resample, ImagesFollowTheDefinitionAndAreTheSameOnEveryTarget) {
  for (int seed = 0; seed < 400; seed++) {
    SCOPED_TRACE(seed);
    const Case test = CaseMaker(seed).image();
    EXPECT_LT(error_of(test, expected_result(test)), 0.7);
    const Bytes best = test.run();
    // Very wide filters take the float path, where only some targets have fused multiply-add.
    if (!resampling::as_image_job(resampling::make_plan(test.job), test.job.in)) continue;
    for_each_simd_target([&] { EXPECT_TRUE(test.run() == best); });
  }
}

TEST(Resample, AnyTypeAndLayoutFollowsTheDefinitionOnEveryTarget) {
  for (int seed = 0; seed < 400; seed++) {
    SCOPED_TRACE(seed);
    const Case test = CaseMaker(seed).anything(seed);
    const std::vector<double> expected = expected_result(test);
    for_each_simd_target([&] { EXPECT_LT(error_of(test, expected), tolerance_for(test)); });
  }
}

TEST(Resample, AFusedFinishGivesTheBytesOfASeparateCopy) {
  for (int seed = 0; seed < 600; seed++) {
    SCOPED_TRACE(seed);
    CaseMaker maker(seed);
    const Case test = maker.finished(seed % 3 == 0 ? maker.anything(seed) : maker.image(), seed);
    for_each_simd_target([&] { EXPECT_TRUE(test.run() == test.run_unfused()); });
  }
}

Bytes cut(Bytes data, const View& view, const Box& box) {
  Bytes part(box.extent.volume() * size_of(view.dtype));
  CopyParams params = CopyParams::identity(box.extent);
  for (int axis = 0; axis < view.rank(); axis++) params.axes[axis].start = box.start[axis];
  copy({{data.data(), view.shape, view.dtype}, {part.data(), box.extent, view.dtype}, params});
  return part;
}

TEST(Resample, NarrowingChangesNoValue) {
  for (int seed = 0; seed < 400; seed++) {
    SCOPED_TRACE(seed);
    CaseMaker maker(seed);
    const Case whole = seed % 2 == 0 ? maker.anything(seed) : maker.image();
    const Shape& shape = whole.job.params.shape;
    Box wanted{Shape::filled(shape.rank(), 0), shape};
    for (int axis = 0; axis < shape.rank(); axis++) {
      if (!whole.job.params.axes[axis].active) continue;
      wanted.start[axis] = maker.below(shape[axis]);
      wanted.extent[axis] = 1 + maker.below(shape[axis] - wanted.start[axis]);
    }

    Case part = whole;
    EXPECT_EQ(narrow_output(part.job.params, wanted), wanted.start);
    const Box read = narrow_input(part.job.params, whole.job.in.shape);
    part.input = cut(whole.input, whole.job.in, read);
    part.job.in.shape = read.extent;
    EXPECT_TRUE(part.unfinished().run() == cut(whole.run(), whole.job.out, wanted));
  }
}

TEST(Resample, NarrowsTheInputToWhatTheFilterReaches) {
  ResampleParams params{.shape = {50}};
  params.axes[0] = {true, 0, 2, Interpolation::kLinear, true};
  narrow_output(params, {{10}, {5}});
  const Box read = narrow_input(params, {100});
  EXPECT_EQ(read.start, Shape{19});
  EXPECT_EQ(read.extent, Shape{12});
}

TEST(Resample, RefusesGeometryThatWouldOverflow) {
  Case test = CaseMaker(1).image();
  for (const double origin : {1e18, -1e18, std::nan("")}) {
    test.job.params.axes[0].origin = origin;
    EXPECT_THROW(test.run(), Error);
  }
}

// Runs the GPU's kernel on the host.
template <int kChannels>
void run_tiles(const resampling::TiledJob& job) {
  using namespace resampling;
  const auto memory = std::make_unique<TileMemory<kChannels>>();
  for (int index = 0; index < job.num_tiles(); index++) {
    const Tile<kChannels> tile(job, index, *memory);
    for (int thread = 0; thread < kTileThreads; thread++) tile.make_weights(thread);
    for (int strip = 0; strip < tile.height(); strip += kStripRows) {
      for (int thread = 0; thread < kTileThreads; thread++) tile.blend_rows(strip, thread);
      for (int thread = 0; thread < kTileThreads; thread++) tile.filter_columns(strip, thread);
    }
  }
}

TEST(Resample, GpuTilesGiveTheBytesOfTheCpu) {
  int compared = 0;
  for (int seed = 0; seed < 900; seed++) {
    SCOPED_TRACE(seed);
    CaseMaker maker(seed);
    const Case test = maker.finished(seed % 3 == 0 ? maker.anything(seed) : maker.image(), seed);
    auto image = resampling::as_image_job(resampling::make_plan(test.job), test.job.in);
    if (!image || !resampling::fuse_finish(*image, test.job)) continue;
    const Bytes output = test.run([fused = *image](const ResampleJob& job) {
      resampling::TiledJob tiled(fused);
      tiled.image.in = job.in.as<uint8_t>();
      tiled.image.out = job.out.data;
      (fused.channels == 1   ? run_tiles<1>
       : fused.channels == 3 ? run_tiles<3>
                             : run_tiles<4>)(tiled);
    });
    EXPECT_TRUE(output == test.run());
    compared++;
  }
  EXPECT_GT(compared, 300);
}

void run_passes(const ResampleJob& job) {
  std::vector<std::vector<float>> memory;
  resampling::for_each_pass(
      {resampling::make_plan(job), job.in.data, job.out.data},
      [&](int64_t floats) { return memory.emplace_back(floats).data(); },
      [](int, const resampling::Pass& pass) {
        for (int i = 0; i < pass.filter.out_size; i++) pass.make_weights(i);
        for (int64_t index = 0; index < pass.out_count(); index++) pass.make_element(index);
      });
}

TEST(Resample, GpuPassesFollowTheDefinition) {
  for (int seed = 0; seed < 400; seed++) {
    SCOPED_TRACE(seed);
    const Case test = CaseMaker(seed).anything(seed);
    const std::vector<double> result = as_doubles(test.run(run_passes), test.job.out.dtype);
    EXPECT_LT(largest_difference(result, expected_result(test)), tolerance_for(test));
  }
}

}  // namespace
}  // namespace headrace::kernels::resample_test
