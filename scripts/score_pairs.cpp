// Reads tab-separated pairs from standard input and prints a score a line.
// docs/embedding.md has the command that builds it.
#include <torch/script.h>

#include <cstdio>
#include <iostream>
#include <string>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: score_pairs model.pt < pairs.tsv\n";
    return 2;
  }
  c10::List<std::string> left, right;
  std::string line;
  for (int number = 1; std::getline(std::cin, line); ++number) {
    if (line.empty() || line == "\r") continue;
    const auto tab = line.find('\t');
    if (tab == std::string::npos || tab != line.rfind('\t')) {
      std::cerr << "line " << number << ": expected two texts with one tab between them\n";
      return 1;
    }
    left.push_back(line.substr(0, tab));
    right.push_back(line.substr(tab + 1));
  }

  try {
    torch::jit::Module model = torch::jit::load(argv[1]);
    const at::Tensor scores = model.forward({left, right}).toTensor().cpu();
    const auto values = scores.accessor<float, 1>();
    for (int64_t row = 0; row < values.size(0); ++row) std::printf("%.6f\n", values[row]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
