#include <gtest/gtest.h>

#include <cmath>

#include "codecs/common/color_rows.h"
#include "codecs/expect.h"
#include "codecs/images.h"

namespace headrace::codecs {
namespace {

Pixels expected_pixels(const File& file, Stored stored, const DecodeParams& params) {
  const int channels = output_channels(params.info, params.type);
  const bool inks = stored >= Stored::kCmyk;
  Pixels raw = crop(libjpeg_pixels(file, inks ? 4 : channels, params.fast_idct), params);
  if (!inks && channels == 1) return raw;
  Pixels rgb = inks ? Pixels() : raw;
  for (size_t i = 0; inks && i < raw.size(); ++i) {
    if (i % 4 != 3) rgb.push_back(std::lround(raw[i] * raw[i | 3] / 255.0));
  }
  Pixels pixels(rgb.size() / 3 * channels);
  convert_rgb_row(rgb.data(), rgb.size() / 3, params.type, pixels.data());
  return pixels;
}

File first_bytes(const File& file, size_t count) { return {file.data(), file.data() + count}; }

TEST(JpegDecoder, WindowIsACropOfTheWholeImage) {
  std::mt19937 random(1);
  for (int image = 0; image < 500; ++image) {
    JpegRecipe recipe = draw_recipe(random, 110);
    recipe.scans = static_cast<Scans>(std::max(0, draw(random, -2, 2)));
    recipe.arithmetic = image % 16 == 0;
    if (image % 8 == 1) {
      recipe.stored = image % 16 == 1 ? Stored::kCmyk : Stored::kYcck;
      recipe.sampling = {0x22, 0x11, 0x11, 0x22};
    }
    const File file = make_jpeg(recipe);
    for (int window = 0; window < 10; ++window) {
      DecodeParams params = draw_params(random, file);
      params.fast_idct = window == 0;
      ASSERT_EQ(decode(file, params), expected_pixels(file, recipe.stored, params))
          << "image " << image << ", window " << window;
    }
  }
}

TEST(JpegDecoder, CropsAProgressiveImageThatEndsAfterCoarseScans) {
  File file = make_jpeg({.height = 90, .width = 120, .scans = Scans::kProgressive});
  file.resize(find_marker(file, 0xDA, find_marker(file, 0xDA) + 2));
  file.insert(file.end(), {0xFF, 0xD9});
  std::mt19937 random(2);
  for (int window = 0; window < 50; ++window) {
    const DecodeParams params = draw_params(random, file);
    ASSERT_EQ(decode(file, params), expected_pixels(file, Stored::kYCbCr, params));
  }
}

TEST(JpegDecoder, CountsChannelsAsDaliDoes) {
  EXPECT_EQ(probe_image(make_jpeg({.stored = Stored::kGray})).channels, 1);
  EXPECT_EQ(probe_image(make_jpeg({.stored = Stored::kCmyk})).channels, 3);
}

TEST(JpegDecoder, AcceptsHarmlessFlawsInSilence) {
  for (const Scans scans : {Scans::kOne, Scans::kOnePerComponent, Scans::kProgressive}) {
    const File file = make_jpeg({.scans = scans});
    File stray = file, padded = file, trailer = file;
    stray.insert(stray.begin() + find_marker(file, 0xDB), {0, 7, 0xFF, 0, 0xFF});
    padded.insert(padded.end() - 2, 30, 0);
    trailer.insert(trailer.end(), {1, 2, 0xFF, 0xD8, 0xFF});
    testing::internal::CaptureStderr();
    for (const File& flawed : {stray, padded, trailer, first_bytes(file, file.size() - 2),
                               first_bytes(file, file.size() - 1)}) {
      EXPECT_EQ(decode(flawed, whole_image(flawed)), libjpeg_pixels(file, 3));
    }
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  }
}

TEST(JpegDecoder, NoticesACutAnywhereEvenBelowTheWindow) {
  for (const JpegRecipe& recipe : std::vector<JpegRecipe>{{},
                                                          {.restart_interval = 1},
                                                          {.scans = Scans::kOnePerComponent},
                                                          {.scans = Scans::kProgressive},
                                                          {.arithmetic = true}}) {
    const File file = make_jpeg(recipe);
    for (size_t size = 2; size < file.size() - 2; ++size) {
      ASSERT_TRUE(mentions(error_of(first_bytes(file, size), {0, 0, 2, 2}), "cut short")) << size;
    }
  }
}

TEST(JpegDecoder, RefusesASizeThatTheBytesCannotHold) {
  for (const Scans scans : {Scans::kOne, Scans::kProgressive}) {
    File file = make_jpeg({.scans = scans});
    std::fill_n(&file[find_marker(file, scans == Scans::kOne ? 0xC0 : 0xC2) + 5], 4, 0xEA);
    EXPECT_TRUE(mentions(error_of(file), "claims a size of 60138x60138"));

    const File flat = make_jpeg({.height = 1024,
                                 .width = 1024,
                                 .scene = Scene::kFlat,
                                 .quality = 30,
                                 .tables = Tables::kOptimized,
                                 .scans = scans});
    EXPECT_EQ(error_of(flat), "");
  }
}

TEST(JpegDecoder, RefusesDamagedPixelData) {
  const File file = make_jpeg({.restart_interval = 2});
  const size_t scan = find_marker(file, 0xDA);
  File misnumbered = file, gap = file, bad_code = file;
  misnumbered[find_marker(file, 0xD1, scan) + 1] = 0xD5;
  gap.erase(gap.begin() + scan + 20, gap.begin() + find_marker(file, 0xD0, scan));
  bad_code.insert(bad_code.begin() + scan + 14, {0xFF, 0, 0xFF, 0, 0xFF, 0});
  for (const File& damaged : {misnumbered, gap, bad_code}) {
    EXPECT_TRUE(mentions(error_of(damaged), "damaged"));
  }
}

TEST(JpegDecoder, RefusesThousandsOfScans) {
  File file = make_jpeg({.scans = Scans::kOnePerComponent});
  const size_t second = find_marker(file, 0xDA, find_marker(file, 0xDA) + 2);
  const File scans(file.begin() + second, file.end() - 2);
  for (int i = 0; i < 1000; ++i) file.insert(file.end() - 2, scans.begin(), scans.end());
  EXPECT_TRUE(mentions(error_of(file), "more than 256 scans"));
}

TEST(JpegDecoder, NamesKindsThatItCannotDecode) {
  const File file = make_jpeg({});
  File lossless = file, deep = file;
  lossless[find_marker(file, 0xC0) + 1] = 0xC3;
  deep[find_marker(file, 0xC0) + 4] = 12;
  EXPECT_TRUE(mentions(error_of(lossless), "lossless"));
  EXPECT_TRUE(mentions(error_of(deep), "12 bits"));
  EXPECT_TRUE(mentions(error_of(file, {40, 0, 6, 1}), "does not fit a 67x45 image"));
}

}  // namespace
}  // namespace headrace::codecs
