// The input is a list of edits to the pinned model. Each picks a part first, as blind mutations of
// a whole file would nearly all land among its weights.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstring>

#include "fuzzing.h"

namespace stsnn {
namespace {

constexpr size_t HEADER_BYTES = 32;
constexpr size_t ENTRY_BYTES = 80;
constexpr size_t NAME_BYTES = 52;
constexpr size_t SIZE_AT = 16;

constexpr const char* PAIRS[][2] = {
    {"The dog didn't bite the man's café, twice.", "A man was bitten by two hundred and five dogs"},
    {"Is the dept web site hot? x-y >= -3.10 kg", "is the department website not cold 1,000 U.S."},
    {"HR zorblat 東 🙂 e\u0301 ﬁ Feb 5th 10:30", "human resources from February to colour"},
    {"", "!"},
};

struct Part {
  size_t start, size;
};

// The header, the whole directory, and each tensor's entry and content.
std::vector<Part> find_parts() {
  const MappedFile& file = pinned_file();
  const Tensors tensors = read_model_file(file.data(), file.size());
  std::vector<Part> parts = {{0, HEADER_BYTES},
                             {HEADER_BYTES, tensors.by_name.size() * ENTRY_BYTES}};
  size_t entry = HEADER_BYTES;
  for (const auto& [name, tensor] : tensors.by_name) {
    parts.push_back({entry + NAME_BYTES, ENTRY_BYTES - NAME_BYTES});
    entry += ENTRY_BYTES;
    if (tensor.size() == 0) continue;
    parts.push_back({static_cast<size_t>(tensor.as<uint8_t>() - file.data()),
                     tensor.size() * size_of(tensor.type)});
  }
  return parts;
}

std::vector<uint8_t> edited_file(FuzzedDataProvider& input) {
  static const std::vector<Part> parts = find_parts();
  std::vector<uint8_t> file(pinned_file().data(), pinned_file().data() + pinned_file().size());
  size_t size = file.size();
  while (input.remaining_bytes() > 0) {
    const Part part = parts[input.ConsumeIntegralInRange<size_t>(0, parts.size() - 1)];
    const auto kind = input.ConsumeIntegral<uint8_t>();
    const size_t end = part.start + part.size;
    size_t at = part.start + input.ConsumeIntegral<uint16_t>() % part.size;
    if (kind == 255) {  // cut the file short, and have its header agree
      size = at;
      std::memcpy(&file[SIZE_AT], &size, sizeof(size));
      continue;
    }
    const auto bytes = input.ConsumeBytes<uint8_t>(size_t{1} << (kind % 4U));
    const bool fills = kind >= 192;
    if (fills) at = part.start;
    do {
      std::copy_n(bytes.begin(), std::min(bytes.size(), end - at), &file[at]);
      at += bytes.size();
    } while (fills && !bytes.empty() && at < end);
  }
  return {file.data(), file.data() + size};
}

void fuzz(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  std::vector<uint8_t> file = edited_file(input);
  seal_model_file(file.data(), file.size());
  try {
    const SeparateTensors loaded(file.data(), file.size());
    const Model model(loaded.tensors, some_kernels(size));
    Comparer comparer;
    for (const auto& [first, second] : PAIRS) judge(comparer, model, first, second);
  } catch (const ModelError&) {
    return;  // refused, as most edits should be
  }
}

}  // namespace
}  // namespace stsnn

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stsnn::fuzz(data, size);
  return 0;
}
