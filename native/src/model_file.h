// The one file that the C library opens. docs/checkpoints.md has its layout.
#pragma once

#include <string>

#include "tensors.h"

namespace stsnn {

std::string write_model_file(const Tensors& tensors);

// The tensors point into `bytes`, which must be aligned to 8.
Tensors read_model_file(const uint8_t* bytes, size_t size);

// Sets the header's checksum to that of the content.
void seal_model_file(uint8_t* bytes, size_t size);

class MappedFile {
 public:
  explicit MappedFile(const char* path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  MappedFile(MappedFile&&) = delete;
  MappedFile& operator=(MappedFile&&) = delete;

  [[nodiscard]] const uint8_t* data() const { return static_cast<const uint8_t*>(start_); }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace stsnn
