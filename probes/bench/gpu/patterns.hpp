// The ways of moving data along one route. Each adds its flow to a rig and says what must arrive.
#pragma once

#include "bench/gpu/rig.hpp"

namespace perfloom::bench::gpu {

using Pattern = std::function<void(Rig&, const Route&)>;

enum class Engine : std::uint8_t { kCopy, kCopyPeer, kCopy2d, kCopy3d, kCopy3dPeer, kPush, kPull, kPacked };

// Which part of an array is moved.
struct Shape {
  std::size_t array_bytes;
  Region part;
};
using ShapeOf = std::function<Shape(std::size_t size)>;

Shape contiguous(std::size_t size);
// The inner face of a cube of doubles, normal to an axis. It is the largest that fits in the size.
ShapeOf face(int axis, std::size_t depth);
ShapeOf chunks(std::size_t chunk_bytes, std::size_t stride);

// A kernel runs on the source's GPU for kPush and on the target's for kPull; with the host, on the one GPU.
Pattern copy(Engine engine, ShapeOf shape_of = contiguous);
void zero_copy_read(Rig& rig, const Route& route);
void zero_copy_write(Rig& rig, const Route& route);
// The CPU uses this many threads.
Pattern demand(std::size_t threads = 1);
void prefetch(Rig& rig, const Route& route);
void managed_latency(Rig& rig, const Route& route);

constexpr std::size_t kLatencyStride = kMiB;

}  // namespace perfloom::bench::gpu
