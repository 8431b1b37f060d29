// Prints a Loader's steps and states as JSON lines, for test_cpp_clients.py to compare with
// Python's.
//
//   loader_steps LIST BATCH_SIZE RANK WORLD_SIZE MODE [STATE]
#include <headrace/headrace.hpp>
#include <iostream>

using namespace headrace;

int main(int argc, char** argv) {
  const std::string mode = argv[5];
  const auto has = [&](const char* word) { return mode.find(word) != std::string::npos; };
  const auto [files, labels] = fn::readers::file({.file_list = argv[1]});
  const Node images = fn::decoders::image_random_crop(files);
  const Node numbers =
      fn::shapes(images) + fn::random::uniform({.dtype = DType::int64, .range = {0, 999}});
  const Pipeline pipeline({labels, numbers},
                          {.batch_size = std::stoi(argv[2]), .seed = 3, .max_skipped = 99});

  LoaderOptions options{.seed = 11, .drop_last = has("drop_last"), .balanced = has("balanced")};
  if (has("shuffle")) options.shuffle = true;
  for (int i = 0; has("weights") && i < 20; i++) options.weights.push_back(i % 3 * 0.1);
  options.rank = std::stoi(argv[3]);
  options.world_size = std::stoi(argv[4]);
  Loader loader(pipeline, options);
  if (argc > 6) loader.load_state(argv[6]);

  while (loader.epoch() < 2) {
    for (const Outputs& step : loader) {
      std::cout << '[' << loader.state();
      if (step[0].size() > 0) {
        for (const int label : step[0].to_vector<int>()) std::cout << ", " << label;
        for (const int64_t number : step[1].to_vector<int64_t>()) std::cout << ", " << number;
      }
      std::cout << "]\n";
    }
  }
}
