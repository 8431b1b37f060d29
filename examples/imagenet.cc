// One epoch of the ImageNet training pipeline, with a plugin's operator, and no Python.
//
//   imagenet FOLDER PLUGIN [gpu]
//
// FOLDER has a folder of images for each class, and PLUGIN is built from naive_histogram/.
#include <headrace/headrace.hpp>
#include <iostream>

using namespace headrace;

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: imagenet FOLDER PLUGIN [gpu]");
  const Device device = argc > 3 ? Device::mixed : Device::cpu;
  load_plugin(argv[2]);

  auto [files, labels] = fn::readers::file({.file_root = argv[1]});
  Node images = fn::decoders::image_random_crop(files, {.device = device});
  images = fn::resize(images, {.size = {224, 224}});
  Node counts = call("NaiveHistogram", {images}, {{"n_bins", 4}}, {.name = "histogram"});
  images = fn::crop_mirror_normalize(images, {.mean = {123.7, 116.3, 103.5},
                                              .mirror = fn::random::coin_flip(),
                                              .std = {58.4, 57.1, 57.4}});

  Pipeline pipeline({images, labels, counts}, {.batch_size = 64, .num_threads = 4});
  for (const Outputs& step : Loader(pipeline, {.shuffle = true})) {
    const Tensor batch = step[0].as_tensor();  // batch.to_dlpack() gives it to a framework
    std::cout << batch.shape()[0] << " images as " << batch.layout() << "; the first has label "
              << step[1].to_vector<int>()[0] << " and " << step[2].to_vector<int>()[0]
              << " bytes in bin 0\n";
    for (const auto& [op, key, value] : step.traces()) {
      std::cout << "  " << op << '.' << key << " = " << value << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
