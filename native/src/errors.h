// The two errors that the engine raises.
#pragma once

#include <stdexcept>
#include <string>

namespace stsnn {

struct ModelError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct TextError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const std::string& name, const char* problem) {
  if (!holds) throw ModelError(name + " " + problem);
}

}  // namespace stsnn
