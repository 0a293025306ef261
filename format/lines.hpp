#pragma once

#include <array>
#include <istream>
#include <string>

namespace perfloom::format {

// As std::getline, but a line keeps its '\n', and one of about `most` bytes or more comes in pieces.
inline bool read_line_piece(std::istream& in, std::string& piece, std::size_t most) {
  std::array<char, 4096> block;
  piece.clear();
  while (piece.size() < most && in.good()) {
    const auto count = static_cast<std::size_t>(in.getline(block.data(), block.size()).gcount());
    const bool has_ended = in.good();
    piece.append(block.data(), count);
    if (has_ended) return piece.back() = '\n', true;
    if (!in.eof() && count > 0) in.clear(in.rdstate() & ~std::ios::failbit);  // the block was full
  }
  return !piece.empty();
}

}  // namespace perfloom::format
