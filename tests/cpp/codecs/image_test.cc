#include <gtest/gtest.h>

#include <cmath>

#include "codecs/common/color_rows.h"
#include "codecs/expect.h"
#include "codecs/images.h"
#include "core/simd_targets.h"

#include <hwy/targets.h>

namespace headrace::codecs {
namespace {

using namespace std::string_view_literals;

std::string error_of_text(std::string_view text) {
  return error_of(File(text.begin(), text.end()));
}

TEST(Image, TellsFormatsByTheirContent) {
  EXPECT_TRUE(mentions(error_of_text(""), "empty"));
  EXPECT_TRUE(mentions(error_of_text("<html>Not found</html>"), "not an image"));
  EXPECT_TRUE(mentions(error_of_text("BMW is a make of car"), "not an image"));
  for (const auto& [start, name] : {std::pair{"BM\x46\0\0\0\0\0\0\0\x36\0\0\0\x07\0\0\0"sv, "BMP"},
                                    {"GIF89a"sv, "GIF is cut short"},
                                    {"\xff\x0a"sv, "JPEG XL is cut short"},
                                    {"\0\0\0\x18"
                                     "ftypheic"sv,
                                     "HEIC and HEIF images are not supported"},
                                    {"\0\0\0\x1c"
                                     "ftypavif"sv,
                                     "AVIF"},
                                    {"\0\0\0\x0cjP  \r\n"sv, "JPEG 2000"},
                                    {"P6\n1 1\n255\n"sv, "PNM"},
                                    {"MM\0*"sv, "TIFF"},
                                    {"RIFF\0\0\0\0WEBPVP8 "sv, "WebP"}}) {
    EXPECT_TRUE(mentions(error_of_text(start), name));
  }
}

void check_color_rows(int count) {
  constexpr double kRounding = 0.51;
  const Pixels rgb = make_pixels(1, count, 3, Scene::kNoise, count);
  const Pixels cmyk = make_pixels(1, count, 4, Scene::kNoise, count);
  Pixels gray(count), bgr(3 * count), studio(3 * count), from_inks(3 * count);
  convert_rgb_row(rgb.data(), count, ImageType::kGray, gray.data());
  convert_rgb_row(rgb.data(), count, ImageType::kBgr, bgr.data());
  convert_rgb_row(rgb.data(), count, ImageType::kYCbCr, studio.data());
  cmyk_row_to_rgb(cmyk.data(), count, from_inks.data());
  for (int x = 0; x < count; ++x) {
    const double r = rgb[3 * x], g = rgb[3 * x + 1], b = rgb[3 * x + 2];
    const double luma = 0.299 * r + 0.587 * g + 0.114 * b;
    ASSERT_NEAR(gray[x], luma, kRounding);
    ASSERT_NEAR(studio[3 * x], 16 + luma * 219 / 255, kRounding);
    ASSERT_NEAR(studio[3 * x + 1], 128 + (b - luma) / 1.772 * 224 / 255, kRounding);
    ASSERT_NEAR(studio[3 * x + 2], 128 + (r - luma) / 1.402 * 224 / 255, kRounding);
    for (int c = 0; c < 3; ++c) {
      ASSERT_EQ(bgr[3 * x + c], rgb[3 * x + 2 - c]);
      ASSERT_EQ(from_inks[3 * x + c], std::lround(cmyk[4 * x + c] * cmyk[4 * x + 3] / 255.0));
    }
  }
}

TEST(Image, ColorRowsFollowTheFormulasOnEveryInstructionSet) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const int count : {0, 1, 8, 9, 17, 1000}) check_color_rows(count);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Image, OutsideImagesDecodeUnlessTheyAreBad) {
  const auto paths = outside_images();
  if (paths.empty()) GTEST_SKIP() << "no outside images";
  std::mt19937 random(1);
  for (const auto& path : paths) {
    const File file = read_file(path);
    const bool bad = path.filename().string().starts_with("bad_");
    ASSERT_EQ(error_of(file, {0, 0, 1, 1}).empty(), !bad) << path;
    if (bad) continue;
    const DecodeParams params = draw_params(random, file);
    EXPECT_EQ(decode(file, params), crop(decode(file, whole_image(file, params.type)), params))
        << path;
  }
}

}  // namespace
}  // namespace headrace::codecs
