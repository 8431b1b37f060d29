// Runs what each GPU thread does, one thread after another on the CPU.
#include <gtest/gtest.h>

#include <optional>

#include "codecs/images.h"
#include "codecs/jpeg/gpu/block.h"
#include "codecs/jpeg/gpu/pixels.h"
#include "codecs/jpeg/gpu/unstuff.h"
#include "codecs/jpeg/gpu/walk.h"
#include "core/error.h"

namespace headrace::codecs::jpeg_gpu {
namespace {

bool unstuff(const Job& job) {
  Tally before{};
  for (uint32_t i = 0; i < ByteGroup::count(job.plan); ++i) {
    const ByteGroup group(job, i);
    if (!group.record_markers(job, before)) return false;
    uint8_t data[ByteGroup::kSize];
    group.copy_data(data);
    for (uint32_t k = 0; k < group.tally().bytes; ++k) {
      reinterpret_cast<uint8_t*>(job.stream)[stream_address(before.bytes + k)] = data[k];
    }
    before = before + group.tally();
  }
  return true;
}

void build_tables(const Job& job) {
  for (uint32_t pair = 0; pair < job.plan.scan.pair_count; ++pair) {
    TableSet& tables = job.tables[pair];
    tables.dc.code() = job.coding->codes[pair].dc;
    tables.ac.code() = job.coding->codes[pair].ac;
    for (int i = 0; i < DcTable::kEntries; ++i) tables.dc.build(i);
    for (int i = 0; i < AcTable::kEntries; ++i) tables.ac.build(i);
    for (int view = 0; view < Hop::kViews; ++view) tables.build_hops(view);
  }
}

bool index_blocks(const Job& job) {
  const Walker walker(job, {job.stream}, job.tables);
  Cursor entry = Walker::guess_entry();
  uint32_t blocks = 0;
  DcSums sums{};
  for (uint32_t i = 0; i < job.piece_count() && blocks < job.plan.scan.blocks_needed; ++i) {
    // Even a wrong guess must hand the next piece a start that lies in it, or past it.
    if (i + 1 < job.piece_count()) {
      EXPECT_LT(walker.skim(i, Walker::guess_entry()).exit.position(0), 32 * kOverhangWords);
    }
    BlockRecorder recorder(job, blocks);
    walker.visit(i, entry, recorder);
    if (!recorder.valid()) return false;
    job.dc_sums[i] = sums;
    sums = JoinDcSums()(sums, recorder.sums());
    const Piece piece = walker.skim(i, entry);
    entry = piece.exit;
    blocks += piece.blocks;
  }
  return blocks >= job.plan.scan.blocks_needed;
}

bool decode_blocks(const Job& job) {
  for (int c = 0; c < job.plan.plane_count; ++c) {
    const Plane& plane = job.plan.planes[c];
    for (int block = 0; block < plane.blocks(); ++block) {
      int16_t zeros[kBlockSize] = {};
      if (!decode_block(job, c, block, job.tables[plane.pair].ac, job.coding->quant[c],
                        Coefficients<1>{zeros})) {
        return false;
      }
    }
  }
  return true;
}

// Nothing if the GPU would leave the image to the host.
std::optional<Pixels> decode_in_steps(const File& file, const DecodeParams& params) {
  const auto image = plan_image(file, params);
  if (!image) return {};
  const Window& window = params.window;
  const size_t misalignment = file.size() % 4;
  Pixels out(misalignment + size_t{1} * window.height * window.width * image->plan.channels);
  Job job{image->plan, &image->coding, file.data(), out.data() + misalignment};
  std::vector<std::vector<uint8_t>> memory;
  const auto allocate = [&]<class T>(T*& array, size_t count) {
    array = reinterpret_cast<T*>(memory.emplace_back(count * sizeof(T), 0xA5).data());
  };
  job.for_each_index_array(allocate);
  job.for_each_plane(allocate);

  build_tables(job);
  if (!unstuff(job) || !index_blocks(job) || !decode_blocks(job)) return {};
  for (int row = 0; row < window.height; ++row) {
    for (int thread = 0; thread < 2; ++thread) RowWriter(job, row).write(thread, 2);
  }
  return Pixels(job.out, out.data() + out.size());
}

TEST(JpegGpuSteps, GiveTheBytesOfLibjpeg) {
  std::mt19937 random(1);
  for (int image = 0; image < 800; ++image) {
    const File file = make_jpeg(draw_recipe(random, image % 20 == 0 ? 400 : 90));
    for (int window = 0; window < 3; ++window) {
      const DecodeParams params = draw_params(random, file);
      ASSERT_EQ(decode_in_steps(file, params), decode(file, params)) << "image " << image;
    }
  }
}

TEST(JpegGpuSteps, TakeHarmlessFlaws) {
  for (const File& file : harmlessly_flawed_jpegs()) {
    EXPECT_EQ(decode_in_steps(file, whole_image(file)), libjpeg_pixels(file, 3));
  }
}

TEST(JpegGpuSteps, LeaveOtherKindsToTheHost) {
  for (const JpegRecipe& recipe : std::vector<JpegRecipe>{{.stored = Stored::kCmyk},
                                                          {.scans = Scans::kOnePerComponent},
                                                          {.scans = Scans::kProgressive},
                                                          {.arithmetic = true}}) {
    const File file = make_jpeg(recipe);
    EXPECT_FALSE(plan_image(file, whole_image(file)));
  }
}

TEST(JpegGpuSteps, GiveUpOnDamageOrAgreeWithTheHost) {
  std::mt19937 random(2);
  int agreed = 0, given_up = 0;
  for (int image = 0; image < 200; ++image) {
    const File intact = make_jpeg(draw_recipe(random, 70));
    for (int trial = 0; trial < 15; ++trial) {
      const File file = damage(random, intact);
      DecodeParams params;
      try {
        params = draw_params(random, file);
      } catch (const Error&) {
        continue;
      }
      const auto pixels = decode_in_steps(file, params);
      ++(pixels ? agreed : given_up);
      if (!pixels) continue;
      ASSERT_EQ(error_of(file, params.window), "") << "image " << image << ", trial " << trial;
      ASSERT_EQ(pixels, decode(file, params)) << "image " << image << ", trial " << trial;
    }
  }
  EXPECT_GT(agreed, 300);
  EXPECT_GT(given_up, 300);
}

}  // namespace
}  // namespace headrace::codecs::jpeg_gpu
