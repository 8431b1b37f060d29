// Times our CPU decoder for JPEG beside libjpeg-turbo, on one thread and the same windows.
// usage: bench_jpeg_cpu FILE...
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <iterator>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "codecs/image.h"
#include "codecs/jpeg/decoder.h"

using namespace headrace::codecs;

namespace {

using File = std::vector<uint8_t>;
constexpr int kRounds = 7;

// As for training: 8% to all of the area, with sides from 3:4 to 4:3.
Window random_crop(const ImageInfo& info) {
  static std::mt19937 random(1);
  std::uniform_real_distribution<> share(0.08, 1), log_ratio(std::log(0.75), -std::log(0.75));
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = share(random) * info.height * info.width;
    const double ratio = std::exp(log_ratio(random));
    const int height = std::ceil(std::sqrt(area / ratio)), width = std::ceil(height * ratio);
    if (height > info.height || width > info.width) continue;
    return {std::uniform_int_distribution(0, info.height - height)(random),
            std::uniform_int_distribution(0, info.width - width)(random), height, width};
  }
  return {0, 0, info.height, info.width};
}

// As for validation: 224 of the shorter side's 256.
Window central_crop(const ImageInfo& info) {
  const int side = std::max(1, std::min(info.height, info.width) * 224 / 256);
  return {(info.height - side) / 2, (info.width - side) / 2, side, side};
}

Window whole_image(const ImageInfo& info) { return {0, 0, info.height, info.width}; }

double cpu_microseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e6 * time.tv_sec + 1e-3 * time.tv_nsec;
}

struct Case {
  Bytes file;
  DecodeParams params;
  double ours = std::numeric_limits<double>::max(), libjpeg = ours;  // the best of the rounds
};

void compare(const char* name, std::span<const File> files, Window (*choose)(const ImageInfo&)) {
  std::vector<Case> cases;
  std::vector<uint8_t> out;
  for (const File& file : files) {
    const ImageInfo info = probe_jpeg(file);
    cases.push_back({file, {info, choose(info)}});
    out.resize(std::max(out.size(), size_t{3} * info.height * info.width));
  }
  // All files in turn, or the CPU would learn one file's branches.
  const auto time_all = [&](auto* decode, double Case::*best) {
    for (Case& each : cases) {
      const double start = cpu_microseconds();
      decode(each.file, each.params, out.data());
      each.*best = std::min(each.*best, cpu_microseconds() - start);
    }
  };
  for (int round = 0; round < kRounds; ++round) {
    time_all(decode_image, &Case::ours);
    time_all(decode_with_libjpeg, &Case::libjpeg);
  }
  double ours = 0, libjpeg = 0, worst = std::numeric_limits<double>::max();
  for (const Case& each : cases) {
    ours += each.ours / cases.size();
    libjpeg += each.libjpeg / cases.size();
    worst = std::min(worst, each.libjpeg / each.ours);
  }
  fmt::print(
      "{:<13} {:7.0f} us, libjpeg-turbo {:7.0f} us: {:.2f} times, {:.2f} on the worst file\n", name,
      ours, libjpeg, libjpeg / ours, worst);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr, "usage: {} FILE...\n", argv[0]);
    return 2;
  }
  std::vector<File> files;
  for (const char* path : std::span(argv + 1, argc - 1)) {
    std::ifstream stream(path, std::ios::binary);
    files.emplace_back(std::istreambuf_iterator<char>(stream), std::istreambuf_iterator<char>());
  }
  compare("random crop", files, random_crop);
  compare("central crop", files, central_crop);
  compare("whole image", files, whole_image);
}
