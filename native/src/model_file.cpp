#include "model_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <sys/stat.h>
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "hashing.h"

namespace stsnn {
namespace {

constexpr char MAGIC[8] = {'s', 't', 's', 'n', 'n', 'n', 'a', 't'};
constexpr uint32_t VERSION = 2;  // 1 has the same layout, but a reader of it knows fewer rules
constexpr size_t ALIGNMENT = 64;

struct Header {
  char magic[8];
  uint32_t version;
  uint32_t tensors;
  uint64_t size;
  uint64_t checksum;
};

struct Entry {
  char name[52];
  Type type;
  uint64_t rows;
  uint64_t columns;
  uint64_t offset;
};

static_assert(sizeof(Header) == 32 && sizeof(Entry) == 80);

// Of all after the header, as 64-bit words, and of the number of tensors.
uint64_t checksum(const uint8_t* bytes, size_t size, uint32_t tensors) {
  uint64_t sum = tensors;
  for (size_t at = sizeof(Header); at + 8 <= size; at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + at, 8);
    sum += scramble(word + at * 0x9E3779B97F4A7C15U);
  }
  return sum;
}

void pad(std::string& bytes) {
  bytes.resize((bytes.size() + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
}

}  // namespace

std::string write_model_file(const Tensors& tensors) {
  std::string bytes(sizeof(Header) + tensors.by_name.size() * sizeof(Entry), '\0');
  size_t place = sizeof(Header);
  for (const auto& [name, tensor] : tensors.by_name) {
    pad(bytes);
    Entry entry{{}, tensor.type, tensor.rows, tensor.columns, bytes.size()};
    require(name.size() < sizeof(entry.name), name, "is too long a name");
    name.copy(entry.name, name.size());
    std::memcpy(&bytes[place], &entry, sizeof(entry));
    place += sizeof(entry);
    bytes.append(tensor.as<char>(), tensor.size() * size_of(tensor.type));
  }
  pad(bytes);
  Header header{{}, VERSION, static_cast<uint32_t>(tensors.by_name.size()), bytes.size(), 0};
  std::memcpy(header.magic, MAGIC, sizeof(MAGIC));
  std::memcpy(bytes.data(), &header, sizeof(header));
  seal_model_file(reinterpret_cast<uint8_t*>(bytes.data()), bytes.size());
  return bytes;
}

void seal_model_file(uint8_t* bytes, size_t size) {
  if (size < sizeof(Header)) return;
  Header header{};
  std::memcpy(&header, bytes, sizeof(header));
  header.checksum = checksum(bytes, size, header.tensors);
  std::memcpy(bytes, &header, sizeof(header));
}

Tensors read_model_file(const uint8_t* bytes, size_t size) {
  Header header{};
  require(size >= sizeof(header) && std::memcmp(bytes, MAGIC, sizeof(MAGIC)) == 0, "the file",
          "is not from stsnn export --format native");
  std::memcpy(&header, bytes, sizeof(header));
  require(header.version <= VERSION, "the file", "is too new for this library; upgrade stsnn");
  require(header.version > 0, "the file", "is damaged: it has no version");
  require(header.size == size && size % 8 == 0, "the file", "is damaged: it has the wrong size");
  require(header.checksum == checksum(bytes, size, header.tensors) &&
              header.tensors <= (size - sizeof(header)) / sizeof(Entry),
          "the file", "is damaged: it does not match its checksum");

  Tensors tensors;
  for (size_t at = 0; at < header.tensors; ++at) {
    Entry entry{};
    std::memcpy(&entry, bytes + sizeof(header) + at * sizeof(entry), sizeof(entry));
    const std::string name(entry.name, std::find(entry.name, std::end(entry.name), '\0'));
    require(entry.type < Type::COUNT && entry.offset <= size && entry.columns > 0 &&
                entry.rows <= (size - entry.offset) / size_of(entry.type) / entry.columns,
            name, "lies outside the file");
    tensors.by_name[name] = {entry.type, entry.rows, entry.columns, bytes + entry.offset};
  }
  return tensors;
}

#ifdef _WIN32

MappedFile::MappedFile(const char* path) {
  struct _stat64 status{};
  if (_stat64(path, &status) != 0) throw std::system_error(errno, std::generic_category());
  require((status.st_mode & _S_IFMT) == _S_IFREG && status.st_size > 0, "the file",
          "is empty, or is no regular file");
  HANDLE file = CreateFileA(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE)
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
  LARGE_INTEGER size{};
  HANDLE mapping = GetFileSizeEx(file, &size)
                       ? CreateFileMappingA(file, nullptr, PAGE_READONLY, 0, 0, nullptr)
                       : nullptr;
  if (mapping != nullptr) start_ = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
  const auto error = static_cast<int>(GetLastError());
  if (mapping != nullptr) CloseHandle(mapping);
  CloseHandle(file);
  if (start_ == nullptr) throw std::system_error(error, std::system_category());
  size_ = static_cast<size_t>(size.QuadPart);
}

MappedFile::~MappedFile() { UnmapViewOfFile(start_); }

#else

MappedFile::MappedFile(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // a pipe would block
  if (file < 0) throw std::system_error(errno, std::generic_category());
  struct stat status{};
  const bool is_usable = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
  size_ = static_cast<size_t>(status.st_size);
  if (is_usable) start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
  const int error = errno;
  close(file);
  require(is_usable, "the file", "is empty, or is no regular file");
  if (start_ == MAP_FAILED) throw std::system_error(error, std::generic_category());
}

MappedFile::~MappedFile() { munmap(start_, size_); }

#endif

}  // namespace stsnn
