// Tests the C library through its header alone. The argument is the folder of the pinned file.
#include <stsnn.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int SKIPPED = 77;
std::atomic<int> failures;

void check(bool holds, const char* what, int line) {
  if (holds) return;
  ++failures;
  std::cerr << "line " << line << ": " << what << " (last error: " << stsnn_error() << ")\n";
}
#define CHECK(condition) check(condition, #condition, __LINE__)

bool says(const std::string& words) {
  return std::string(stsnn_error()).find(words) != std::string::npos;
}

std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::vector<stsnn_text> texts_of(const std::vector<std::string>& strings) {
  std::vector<stsnn_text> texts(strings.size());
  for (size_t at = 0; at < texts.size(); ++at) texts[at] = {strings[at].data(), strings[at].size()};
  return texts;
}

struct Pinned {
  explicit Pinned(const std::string& path) {
    std::ifstream file(path);
    for (std::string cells[4]; std::getline(file, cells[0], '\t');) {
      for (const int at : {1, 2, 3}) std::getline(file, cells[at], at < 3 ? '\t' : '\n');
      left.push_back(cells[0]);
      right.push_back(cells[1]);
      scores.push_back(std::stof(cells[2]));
      equivalence.push_back(std::stof(cells[3]));
    }
  }

  std::vector<std::string> left, right;
  std::vector<float> scores, equivalence;
};

bool are_close(const std::vector<float>& found, const std::vector<float>& expected) {
  return std::equal(found.begin(), found.end(), expected.begin(), expected.end(),
                    [](float first, float second) { return std::abs(first - second) < 1e-4F; });
}

void test_pinned_scores(const stsnn_model* model, const Pinned& pinned) {
  const auto left = texts_of(pinned.left);
  const auto right = texts_of(pinned.right);
  std::vector<float> found(left.size());
  CHECK(found.size() > 100);
  CHECK(stsnn_score(model, left.data(), right.data(), found.size(), found.data()) == 0);
  CHECK(are_close(found, pinned.scores));
  CHECK(stsnn_equivalence(model, left.data(), right.data(), found.size(), found.data()) == 0);
  CHECK(are_close(found, pinned.equivalence));
}

void test_null_arguments(const stsnn_model* model) {
  const stsnn_text text = {"word", 4};
  const stsnn_text empty = {nullptr, 0};
  const stsnn_text lost = {nullptr, 4};
  for (const auto call : {stsnn_score, stsnn_equivalence}) {
    float result = -1;
    CHECK(call(nullptr, &text, &text, 1, &result) == -1 && says("an argument is NULL"));
    CHECK(call(model, &text, &lost, 1, &result) == -1 && says("row 0: a text is NULL"));
    CHECK(call(model, nullptr, &text, 1, &result) == -1 && says("an argument is NULL"));
    CHECK(call(model, &text, nullptr, 1, &result) == -1);
    CHECK(call(model, &text, &text, 1, nullptr) == -1);
    CHECK(call(model, nullptr, nullptr, 0, nullptr) == 0);
    CHECK(call(model, &text, &empty, 1, &result) == 0 && result == 0);
  }
  CHECK(stsnn_open(nullptr) == nullptr && says("the path is NULL"));
  stsnn_close(nullptr);
}

// The text is the second of row 1, in memory of its exact size.
bool refuses_text(const stsnn_model* model, const std::string& text, const std::string& cause) {
  const std::vector<char> bytes(text.begin(), text.end());
  const stsnn_text left[] = {{"word", 4}, {"word", 4}};
  const stsnn_text right[] = {{"word", 4}, {bytes.data(), bytes.size()}};
  float scores[] = {-1, -1};
  return stsnn_score(model, left, right, 2, scores) == -1 && scores[0] == 5 && scores[1] == -1 &&
         says("row 1: the second text " + cause);
}

void test_bad_texts(const stsnn_model* model) {
  // A stray byte, a lone continuation, a cut character, an overlong form, a surrogate, U+110000
  for (const char* text :
       {"a\xFF", "\x80", "a\xE2\x82", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    CHECK(refuses_text(model, text, "is not UTF-8"));
  }
  CHECK(refuses_text(model, std::string(8193, 'a'), "has 8193 bytes, over the limit of 8192"));
  const std::vector<std::string> longest = {std::string(8192, '+'), std::string(8192, '\0')};
  const auto texts = texts_of(longest);
  float scores[2] = {};
  CHECK(stsnn_score(model, texts.data(), texts.data(), 2, scores) == 0 && scores[0] == 5);
}

bool refuses_file(const std::string& content, const std::string& cause) {
  const std::string path = "bad_" + std::to_string(std::random_device()()) + ".stsnn";
  std::ofstream(path, std::ios::binary) << content;
  stsnn_model* model = stsnn_open(path.c_str());
  const bool is_refused = model == nullptr && says(path) && says(cause);
  stsnn_close(model);
  std::filesystem::remove(path);
  return is_refused;
}

void test_bad_files(const std::string& whole) {
  const auto altered = [&whole](size_t at, unsigned bits) {
    std::string content = whole;
    content[at] = static_cast<char>(static_cast<unsigned char>(content[at]) ^ bits);
    return content;
  };
  CHECK(stsnn_open("missing.stsnn") == nullptr && says("missing.stsnn: No such file"));
  CHECK(stsnn_open(".") == nullptr && says("no regular file"));
  CHECK(refuses_file("", "is empty"));
  CHECK(refuses_file(whole.substr(0, 31), "is not from stsnn export"));
  CHECK(refuses_file(altered(0, 1), "is not from stsnn export"));
  CHECK(refuses_file(altered(8, 0x40), "is too new"));
  CHECK(refuses_file(altered(8, 1), "is damaged"));
  CHECK(refuses_file(whole + std::string(64, '\0'), "is damaged"));
  for (const size_t size : {size_t{32}, size_t{4096}, whole.size() - 64, whole.size() - 1}) {
    CHECK(refuses_file(whole.substr(0, size), "is damaged"));
  }
  for (size_t at = 12; at < whole.size(); at += at < 112 ? 1 : 4999) {
    CHECK(refuses_file(altered(at, 1U << (at % 8)), "is damaged"));
  }
  CHECK(refuses_file(altered(whole.size() - 1, 0x80), "is damaged"));
}

// Each thread also keeps an error of its own while the others fail and succeed.
void test_threads(const stsnn_model* model, const Pinned& pinned) {
  std::vector<std::thread> threads;
  for (size_t size = 9000; size < 9004; ++size) {
    threads.emplace_back([&, size] {
      CHECK(std::string(stsnn_error()).empty());
      const std::string cause = "has " + std::to_string(size) + " bytes";
      CHECK(refuses_text(model, std::string(size, 'a'), cause));
      test_pinned_scores(model, pinned);
      CHECK(says(cause));
    });
  }
  for (auto& thread : threads) thread.join();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string folder = argc > 1 ? argv[1] : ".";
  const std::string path = folder + "/model.stsnn";
  stsnn_model* model = stsnn_open(path.c_str());
  if (model == nullptr) {
    std::cerr << stsnn_error() << '\n';
    return says("STSNN_KERNELS") ? SKIPPED : 1;
  }
  const Pinned pinned(folder + "/scores.tsv");
  test_null_arguments(model);
  test_bad_texts(model);
  test_bad_files(read_file(path));
  test_pinned_scores(model, pinned);
  test_threads(model, pinned);
  stsnn_close(model);
  return failures > 0 ? 1 : 0;
}
