#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "codecs/common/color.h"
#include "codecs/images.h"
#include "codecs/jpeg/cpu/decoder.h"
#include "codecs/jpeg/cpu/idct.h"
#include "codecs/jpeg/cpu/rows.h"
#include "codecs/jpeg/decoder.h"
#include "core/error.h"
#include "core/simd_targets.h"

#include <hwy/targets.h>

namespace headrace::codecs::jpeg_cpu {
namespace {

Pixels room_for(const DecodeParams& params) {
  const Window& window = params.window;
  return Pixels(
      size_t{1} * window.height * window.width * output_channels(params.info, params.type), 0xA5);
}

std::optional<Pixels> by_us(const File& file, const DecodeParams& params) {
  Pixels out = room_for(params);
  if (!try_decode(file, params, out.data(), 0)) return {};
  return out;
}

std::optional<Pixels> by_libjpeg(const File& file, const DecodeParams& params) try {
  Pixels out = room_for(params);
  decode_with_libjpeg(file, params, out.data());
  return out;
} catch (const Error&) {
  return {};
}

testing::AssertionResult decodes_as_libjpeg(const File& file, const DecodeParams& params) {
  const auto pixels = by_us(file, params);
  if (pixels && pixels == by_libjpeg(file, params)) return testing::AssertionSuccess();
  const Window& window = params.window;
  return testing::AssertionFailure()
         << (pixels ? "other pixels for " : "declined ") << window.width << 'x' << window.height
         << " at x=" << window.x << ", y=" << window.y;
}

void expect_whole_and_windows(const File& file, std::mt19937& random) {
  EXPECT_TRUE(decodes_as_libjpeg(file, whole_image(file)));
  for (int window = 0; window < 3; ++window) {
    EXPECT_TRUE(decodes_as_libjpeg(file, draw_params(random, file)));
  }
}

class JpegCpu : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override {
    if ((hwy::SupportedTargets() & GetParam()) == 0) GTEST_SKIP() << "this CPU lacks the target";
    hwy::SetSupportedTargetsForTest(GetParam());
    ASSERT_TRUE(cpu_is_suitable());
  }

  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::mt19937 random_{1};
};

std::vector<int64_t> vector_targets() {
  if (HWY_ARCH_ARM_A64) return {HWY_STATIC_TARGET};
  return {HWY_AVX3, HWY_AVX2};
}

INSTANTIATE_TEST_SUITE_P(, JpegCpu, testing::ValuesIn(vector_targets()),
                         [](const auto& test) { return hwy::TargetName(test.param); });

TEST_P(JpegCpu, GivesTheBytesOfLibjpeg) {
  for (int image = 0; image < 800 && !HasFailure(); ++image) {
    SCOPED_TRACE(image);
    const JpegRecipe recipe = draw_recipe(random_, image % 8 == 0 ? 400 : 90);
    expect_whole_and_windows(make_jpeg(recipe), random_);
  }
}

TEST_P(JpegCpu, GivesTheBytesOfLibjpegForProgressiveImages) {
  for (int image = 0; image < 400 && !HasFailure(); ++image) {
    SCOPED_TRACE(image);
    JpegRecipe recipe = draw_recipe(random_, image % 8 == 0 ? 200 : 70);
    recipe.scans = image % 2 == 0 ? Scans::kProgressive : Scans::kDrawnProgression;
    expect_whole_and_windows(make_jpeg(recipe), random_);
  }
}

TEST_P(JpegCpu, TakesEverySmallSize) {
  for (const int sampling : {0x11, 0x21, 0x12, 0x22}) {
    for (int side = 0; side < 18 * 18 && !HasFailure(); ++side) {
      const File file = make_jpeg(
          {.height = 1 + side / 18, .width = 1 + side % 18, .sampling = {sampling, 0x11, 0x11}});
      expect_whole_and_windows(file, random_);
    }
  }
}

// These take several rounds of pieces, in one interval or in each of two.
TEST_P(JpegCpu, JoinsThePiecesOfLongScans) {
  for (const Scene scene : {Scene::kMixed, Scene::kNoise, Scene::kFlat}) {
    for (const int restart_interval : {0, 3000}) {
      for (const Tables tables : {Tables::kOptimized, Tables::kLongCodes}) {
        expect_whole_and_windows(make_jpeg({.height = 1100,
                                            .width = 1150,
                                            .scene = scene,
                                            .quality = 70,
                                            .tables = tables,
                                            .restart_interval = restart_interval}),
                                 random_);
      }
    }
  }
}

TEST_P(JpegCpu, TakesHarmlessFlaws) {
  for (const File& file : harmlessly_flawed_jpegs()) expect_whole_and_windows(file, random_);
}

TEST_P(JpegCpu, LeavesOtherKindsToLibjpeg) {
  for (const JpegRecipe& recipe : std::vector<JpegRecipe>{
           {.stored = Stored::kCmyk}, {.scans = Scans::kOnePerComponent}, {.arithmetic = true}}) {
    const File file = make_jpeg(recipe);
    EXPECT_FALSE(by_us(file, whole_image(file)));
  }
  const File file = make_jpeg({});
  DecodeParams fast = whole_image(file);
  fast.fast_idct = true;
  EXPECT_FALSE(by_us(file, fast));
}

TEST_P(JpegCpu, GivesUpOnDamageOrAgreesWithLibjpeg) {
  int agreed = 0, given_up = 0;
  for (int image = 0; image < 450; ++image) {
    JpegRecipe recipe = draw_recipe(random_, image % 4 == 0 ? 250 : 70);
    if (image % 3 == 0) recipe.scans = Scans::kDrawnProgression;
    const File intact = make_jpeg(recipe);
    for (int trial = 0; trial < 15; ++trial) {
      const File file = damage(random_, intact);
      DecodeParams params;
      try {
        // libjpeg reads all of a progressive image, and so refuses damage below a window too.
        params = recipe.scans == Scans::kOne ? draw_params(random_, file) : whole_image(file);
      } catch (const Error&) {
        continue;
      }
      const auto pixels = by_us(file, params);
      ++(pixels ? agreed : given_up);
      ASSERT_TRUE(!pixels || pixels == by_libjpeg(file, params))
          << "image " << image << ", trial " << trial;
    }
  }
  EXPECT_GT(agreed, 500);
  EXPECT_GT(given_up, 500);
}

TEST_P(JpegCpu, GivesUpOnOversizedCoefficientsOrAgreesWithLibjpeg) {
  File file = make_jpeg({.scene = Scene::kNoise, .stored = Stored::kGray, .quality = 100});
  const auto quant_table = file.begin() + find_marker(file, 0xDB) + 5;
  int agreed = 0;
  for (int factor = 1; factor < 256; ++factor) {
    std::fill_n(quant_table, 64, factor);
    const auto pixels = by_us(file, whole_image(file));
    ASSERT_TRUE(!pixels || pixels == by_libjpeg(file, whole_image(file))) << factor;
    agreed += pixels ? 1 : 0;
  }
  EXPECT_GT(agreed, 1);
  EXPECT_LT(agreed, 255);
}

TEST_P(JpegCpu, ConvertsEveryChromaExactly) {
  constexpr size_t kPixels = 256 * 256;
  Pixels cb(kPixels + kRowSlack), cr = cb, rgb(3 * kPixels), expected;
  for (const int y : {0, 128, 255}) {
    expected.clear();
    for (size_t i = 0; i < kPixels; ++i) {
      cb[i] = i / 256;
      cr[i] = i % 256;
      const Rgb pixel = jpeg_ycbcr_to_rgb(y, cb[i], cr[i]);
      for (const int value : {pixel.r, pixel.g, pixel.b}) {
        expected.push_back(std::clamp(value, 0, 255));
      }
    }
    const Pixels luma(cb.size(), y);
    pack_row(luma.data(), cb.data(), cr.data(), kPixels, Packing::kYCbCrToRgb, rgb.data());
    EXPECT_TRUE(rgb == expected) << "luma " << y;
  }
}

TEST_P(JpegCpu, AgreesWithLibjpegOnOutsideFiles) {
  const auto paths = outside_images();
  if (paths.empty()) GTEST_SKIP() << "HEADRACE_TEST_PHOTOS and HEADRACE_TEST_AWKWARD are not set";
  size_t taken = 0;
  for (const auto& path : paths) {
    const File file = read_file(path);
    if (!error_of(file).empty() || probe_image(file).format != ImageFormat::kJpeg) continue;
    if (!by_us(file, whole_image(file))) continue;
    SCOPED_TRACE(path);
    expect_whole_and_windows(file, random_);
    ++taken;
  }
  EXPECT_GT(taken, paths.size() / 3);
}

TEST(JpegCpuOnTheBaseline, LeavesTheImageToLibjpegWithoutVectors) {
  const File file = make_jpeg({.height = 200, .width = 200});
  hwy::SetSupportedTargetsForTest(HWY_STATIC_TARGET);
  const bool taken = by_us(file, whole_image(file)).has_value();
  const Pixels pixels = decode(file, whole_image(file));
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_EQ(taken, HEADRACE_HAS_VECTORS);
  EXPECT_TRUE(pixels == libjpeg_pixels(file, 3));
}

}  // namespace
}  // namespace headrace::codecs::jpeg_cpu
