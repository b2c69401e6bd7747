#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include "comparer.h"
#include "model_file.h"
#include "stsnn.h"

struct stsnn_model {
  stsnn_model(const char* path, const stsnn::Kernels& kernels)
      : file(path), model(stsnn::read_model_file(file.data(), file.size()), kernels) {}

  stsnn::MappedFile file;
  stsnn::Model model;
};

namespace {

thread_local char last_error[1024];  // not a string, as setting one could throw

int fail(const char* context, const char* cause) {
  static_cast<void>(
      std::snprintf(last_error, sizeof(last_error), "%.700s: %.300s", context, cause));
  return -1;
}

const stsnn::Kernels& chosen_kernels() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): unsafe only beside setenv
  const stsnn::Kernels* kernels = stsnn::find_kernels(std::getenv("STSNN_KERNELS"));
  stsnn::require(kernels != nullptr, "STSNN_KERNELS", "names no set that this processor has");
  return *kernels;
}

std::string_view view_of(const stsnn_text& text) {
  if (text.data == nullptr && text.size > 0) throw stsnn::TextError("a text is NULL");
  return {text.data, text.size};
}

int each_pair(const stsnn_model* model, const stsnn_text* left, const stsnn_text* right,
              size_t count, float* results, float (stsnn::Comparer::*result)()) {
  if (model == nullptr ||
      (count > 0 && (left == nullptr || right == nullptr || results == nullptr))) {
    return fail("stsnn", "an argument is NULL");
  }
  size_t row = 0;
  try {
    stsnn::Comparer comparer;
    const auto texts_of = [&](size_t asked) {
      row = asked;  // only reading a text can fail for the sake of its row
      return stsnn::TextPair{view_of(left[asked]), view_of(right[asked])};
    };
    comparer.take_each(model->model, count, texts_of,
                       [&](size_t at) { results[at] = (comparer.*result)(); });
    return 0;
  } catch (const std::exception& error) {
    char context[32];
    static_cast<void>(std::snprintf(context, sizeof(context), "row %zu", row));
    return fail(context, error.what());
  }
}

}  // namespace

stsnn_model* stsnn_open(const char* path) {
  try {
    if (path != nullptr) return new stsnn_model(path, chosen_kernels());
    fail("stsnn", "the path is NULL");
  } catch (const std::exception& error) {
    fail(path, error.what());
  }
  return nullptr;
}

int stsnn_score(const stsnn_model* model, const stsnn_text* left, const stsnn_text* right,
                size_t count, float* scores) {
  return each_pair(model, left, right, count, scores, &stsnn::Comparer::score);
}

int stsnn_equivalence(const stsnn_model* model, const stsnn_text* left, const stsnn_text* right,
                      size_t count, float* equivalence) {
  return each_pair(model, left, right, count, equivalence, &stsnn::Comparer::equivalence);
}

const char* stsnn_error(void) { return last_error; }

void stsnn_close(stsnn_model* model) { delete model; }
