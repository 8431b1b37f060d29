#include "codecs/gpu_image.h"

#include <gtest/gtest.h>

#include "codecs/images.h"
#include "codecs/jpeg/plan.h"
#include "core/error.h"
#include "gpu_test.h"

namespace headrace::codecs {
namespace {

class ImageGpu : public GpuTest {
 protected:
  struct Case {
    File file;
    DecodeParams params;
  };

  void add(const File& file) { cases_.push_back({file, draw_params(random_, file)}); }
  void add_whole(const File& file) { cases_.push_back({file, whole_image(file)}); }

  // Decodes all cases as one batch, and compares those that are not flagged with the CPU's bytes.
  // Returns the flagged ones.
  std::vector<size_t> decode_and_compare(bool on_host = false) {
    constexpr uint8_t kGuard = 0x5A;  // a byte of it lies between the outputs
    std::vector<StagedImage> staged;
    std::vector<size_t> offsets = {1};
    for (const auto& [file, params] : cases_) {
      staged.push_back(stage_image(queue(), file, params, on_host));
      const size_t pixels = static_cast<size_t>(params.window.height) * params.window.width;
      offsets.push_back(offsets.back() + pixels * output_channels(params.info, params.type) + 1);
    }
    const auto out = queue().stage<uint8_t>(offsets.back());
    std::fill_n(out.host, offsets.back(), kGuard);
    std::vector<DecodeJob> jobs(cases_.size());
    for (size_t i = 0; i < jobs.size(); ++i) jobs[i] = {&staged[i], out.device + offsets[i]};
    const int32_t* flags = decode_images(queue(), jobs).gave_up;
    const Pixels all = download(out.device, offsets.back());

    std::vector<size_t> flagged;
    for (size_t i = 0; i < cases_.size(); ++i) {
      const uint8_t *begin = &all[offsets[i]], *end = &all[offsets[i + 1] - 1];
      EXPECT_TRUE(begin[-1] == kGuard && *end == kGuard) << "case " << i;
      if (flags[i] != 0) {
        flagged.push_back(i);
      } else {
        EXPECT_EQ(Pixels(begin, end), decode(cases_[i].file, cases_[i].params)) << "case " << i;
      }
    }
    queue().reset();
    return flagged;
  }

  static inline const std::vector<size_t> kNone;
  std::mt19937 random_{1};
  std::vector<Case> cases_;
};

TEST_F(ImageGpu, GivesTheBytesOfTheCpu) {
  for (int i = 0; i < 400; ++i) add(make_jpeg(draw_recipe(random_, i % 10 == 0 ? 600 : 100)));
  for (const File& file : harmlessly_flawed_jpegs()) add_whole(file);
  EXPECT_EQ(decode_and_compare(), kNone);
}

TEST_F(ImageGpu, DecodesLargeAndFlatImages) {
  for (const Scene scene : {Scene::kMixed, Scene::kFlat}) {
    for (const Tables tables : {Tables::kStandard, Tables::kOptimized}) {
      for (const int interval : {0, 125}) {
        add_whole(make_jpeg({.height = 1500,
                             .width = 2000,
                             .scene = scene,
                             .tables = tables,
                             .restart_interval = interval}));
      }
    }
  }
  EXPECT_EQ(decode_and_compare(), kNone);
}

TEST_F(ImageGpu, MixesInImagesThatTheHostDecodes) {
  EXPECT_EQ(decode_and_compare(), kNone);  // an empty batch
  add(make_jpeg({.scans = Scans::kProgressive}));
  add(make_jpeg({}));
  add(make_jpeg({.stored = Stored::kYcck}));
  EXPECT_EQ(decode_and_compare(), kNone);
  EXPECT_EQ(decode_and_compare(/*on_host=*/true), kNone);
}

TEST_F(ImageGpu, FindsMemoryForPixelsAndStaysInsideWhatIsSpare) {
  for (int i = 0; i < 30; ++i) add(make_jpeg(draw_recipe(random_, 200)));
  add(make_jpeg({.scans = Scans::kProgressive}));
  for (const size_t spare_bytes : {0, 30'001, 4'000'000}) {
    std::vector<StagedImage> staged;
    std::vector<DecodeJob> jobs;
    staged.reserve(cases_.size());
    jobs.reserve(cases_.size());
    for (const auto& [file, params] : cases_) {
      jobs.push_back({&staged.emplace_back(stage_image(queue(), file, params, false))});
    }
    const auto around = queue().stage<std::byte>(spare_bytes + 2);
    around.host[0] = around.host[spare_bytes + 1] = std::byte{7};
    const Decoding decoding = decode_images(queue(), jobs, {around.device + 1, spare_bytes});
    for (size_t i = 0; i < jobs.size(); ++i) {
      EXPECT_EQ(download(jobs[i].out, staged[i].pixel_bytes),
                decode(cases_[i].file, cases_[i].params));
    }
    const auto after = download(around.device, spare_bytes + 2);
    EXPECT_TRUE(after.front() == std::byte{7} && after.back() == std::byte{7});
    queue().reset();
  }
}

TEST_F(ImageGpu, FlagsDamageOrAgreesWithTheCpu) {
  for (int image = 0; image < 60; ++image) {
    const File intact = make_jpeg(draw_recipe(random_, image % 10 == 0 ? 400 : 80));
    for (int trial = 0; trial < 10; ++trial) {
      const File file = damage(random_, intact);
      try {
        const DecodeParams params = draw_params(random_, file);
        if (jpeg::plan_image(file, params)) cases_.push_back({file, params});
      } catch (const Error&) {
        continue;  // a damaged header never reaches the GPU
      }
    }
  }
  const size_t flagged = decode_and_compare().size();
  EXPECT_GT(flagged, cases_.size() / 10);
  EXPECT_LT(flagged, cases_.size() * 9 / 10);
}

TEST_F(ImageGpu, DecodesOutsideImages) {
  for (const auto& path : outside_images()) {
    if (path.filename().string().starts_with("bad_")) continue;
    add(read_file(path));
    add_whole(read_file(path));
  }
  if (cases_.empty()) GTEST_SKIP() << "no outside images";
  EXPECT_EQ(decode_and_compare(), kNone);
}

}  // namespace
}  // namespace headrace::codecs
