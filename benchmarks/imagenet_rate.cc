// The training pipeline of imagenet_rate.py through the C++ API. cpp_client.py builds and runs it.
//
//   imagenet_rate cpu|gpu THREADS BATCH SECONDS FILE...
#include <chrono>
#include <headrace/headrace.hpp>
#include <iostream>

using namespace headrace;

int main(int argc, char** argv) {
  const bool on_gpu = argv[1] == std::string("gpu");
  const int batch_size = std::stoi(argv[3]);
  std::vector<std::string> paths;
  for (int i = 0; i < std::max(1, 4000 / (argc - 5)); i++)
    paths.insert(paths.end(), argv + 5, argv + argc);

  const auto [files, labels] = fn::readers::file({.files = paths, .random_shuffle = true});
  Node images =
      fn::decoders::image_random_crop(files, {.device = on_gpu ? Device::mixed : Device::cpu,
                                              .random_area = {0.08, 1},
                                              .random_aspect_ratio = {0.75, 4.0 / 3}});
  images = fn::resize(images, {.interp_type = Interpolation::triangular, .size = {224, 224}});
  images = fn::crop_mirror_normalize(images, {.crop = {224, 224},
                                              .dtype = on_gpu ? DType::float16 : DType::float32,
                                              .mean = {123.675, 116.28, 103.53},
                                              .mirror = fn::random::coin_flip(),
                                              .std = {58.395, 57.12, 57.375}});
  Pipeline pipeline({images, labels}, {.batch_size = batch_size,
                                       .num_threads = std::stoi(argv[2]),
                                       .seed = 1,
                                       .prefetch_queue_depth = 3});

  for (int i = 0; i < (on_gpu ? 30 : 5); i++) pipeline.run();
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  int batches = 0;
  for (; elapsed.count() < std::stod(argv[4]); batches++) {
    pipeline.run();
    elapsed = std::chrono::steady_clock::now() - start;
  }
  std::cout << batches * batch_size / elapsed.count() << '\n';
}
