#include "io/file_text.hpp"

#include <sys/stat.h>

#include "format/spool.hpp"
#include "model/error.hpp"
#include "model/out_of_memory.hpp"
#include "numerics/huge_pages.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

std::string without_order_mark(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace

std::string_view FileText::read(const std::string& path, limits::Size limit) {
  // A large file comes in steps, so that one with a hole is refused before it has filled the memory.
  constexpr std::size_t kStepBytes = std::size_t{16} << 20;
  constexpr std::size_t kHoleBytes = 4096;
  const format::File file(path.c_str(), O_RDONLY);
  if (!file.is_open()) throw Error("cannot open it: {}. Check the path.", std::strerror(errno));
  std::size_t size = 0;
  for (;;) {
    const ssize_t got = file.read(bytes_.data() + size, bytes_.size() - kPadding - size);
    if (got < 0) throw Error("cannot read it: {}", std::strerror(errno));
    limit.require(size += static_cast<std::size_t>(got));
    if (size + kPadding < bytes_.size()) break;
    stop_if_cancelled();
    struct stat status {};
    const auto stated = static_cast<std::size_t>(fstat(file.descriptor(), &status) == 0 ? status.st_size : 0);
    limit.require(stated);
    const std::size_t last = std::string_view(bytes_.data(), size).find_last_not_of('\0') + 1;
    if (size - last >= kHoleBytes)
      throw Error("from byte {} on it holds only zeros for long, so it is damaged, or no text", last);
    if (stated + kPadding >= bytes_.capacity()) reserve_in_huge_pages(bytes_, stated + kPadding + 1);
    bytes_.resize(std::min(stated < size ? 2 * size : stated, size + kStepBytes) + kPadding + 1);
  }
  std::fill_n(bytes_.data() + size, kPadding, '\0');
  return {bytes_.data(), size};
}

std::string read_text(const std::string& path, limits::Size limit) {
  FileText file;
  file.bytes_.resize(file.read(path, limit).size());
  return without_order_mark(std::move(file.bytes_));
}

std::string opening_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  std::string opening(std::min(static_cast<std::size_t>(status.st_size), kOpeningBytes), '\0');
  const ssize_t got = format::File(path.c_str(), O_RDONLY).read(opening.data(), opening.size());
  opening.resize(static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  return without_order_mark(std::move(opening));
}

void rethrow_naming(const std::string& path) {
  try {
    throw;
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(path);
  }
}

}  // namespace perfloom
