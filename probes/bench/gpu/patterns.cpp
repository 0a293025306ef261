#include "bench/gpu/patterns.hpp"

#include "bench/data/host_kernels.hpp"
#include "bench/data/words.hpp"
#include "bench/harness/system.hpp"

namespace perfloom::bench::gpu {
namespace {

constexpr const char* kMisread = "other bytes were read than the memory holds";

// The rest of the array around a part of at most two outer axes.
void keep_rest(Transfer& t, const Buffer& array, const Region& part) {
  const auto [box, layout] = simplified(part);
  const std::size_t plane_bytes = (box.count[0] - 1) * layout.stride[0] + box.width;
  t.keeps(array, range(0, layout.offset));
  t.keeps(array, range(part.end(), array.bytes - part.end()));
  if (box.count[0] > 1)
    t.keeps(array, {{layout.stride[0] - box.width, {box.count[0] - 1, box.count[1], 1}},
                    {layout.offset + box.width, {layout.stride[0], layout.stride[1]}}});
  if (box.count[1] > 1)
    t.keeps(array, {{layout.stride[1] - plane_bytes, {box.count[1] - 1, 1, 1}},
                    {layout.offset + plane_bytes, {layout.stride[1]}}});
}

// Pack on the source's GPU, copy, and unpack on the target's.
void add_packed(Rig& rig, const Route& route, const Move& move) {
  const std::size_t bytes = move.box.bytes();
  const Buffer out = rig.allocate(route.from, bytes);
  const Buffer in = rig.allocate(route.to, bytes);
  Queue& sender = rig.queue(route.from.gpu);
  Queue& receiver = rig.queue(route.to.gpu);
  Queue& clock = rig.queue(route.from.gpu);
  rig.add(clock, Calls::kEnqueue, [=, &sender, &receiver, &clock] {
    sender.follow_start_of(clock);
    sender.move({move.box, out.data, packed(move.box), move.from, move.from_layout});
    sender.copy_peer(in.data, route.to.gpu, out.data, route.from.gpu, bytes);
    sender.mark_end();
    receiver.follow_end_of(sender);
    receiver.move({move.box, move.to, move.to_layout, in.data, packed(move.box)});
    receiver.mark_end();
    clock.follow_end_of(receiver);
  });
}

// Lets the reader, a GPU or the CPU, compare a place with what belongs there.
void add_reader(Rig& rig, const End& reader, const std::function<Piece()>& piece, bool chases) {
  if (reader.on_host()) {
    bool& is_right = rig.t.make<bool>(true);
    rig.add_on_cpu([=, &is_right] { is_right = chases ? chase_rows(piece()) : matches_on_host(piece()); });
    rig.t.own_checks.emplace_back([&is_right] { return is_right ? "" : kMisread; });
    return;
  }
  Queue& queue = rig.queue(reader.gpu);
  rig.add(queue, Calls::kEnqueue, [=, &queue] { chases ? queue.chase(piece()) : queue.check(piece(), 0); });
  rig.t.own_checks.emplace_back([&queue] { return queue.first_bad() == kNothingBad ? "" : kMisread; });
}

void add_writer(Rig& rig, const End& writer, const Buffer& buffer, const Region& region) {
  const std::size_t place = rig.t.receives(buffer, region, {0, rig.next_stream()}, region.layout);
  if (writer.on_host()) return rig.add_on_cpu([&t = rig.t, place] { fill_on_host(t.piece(place)); });
  Queue& queue = rig.queue(writer.gpu);
  rig.add(queue, Calls::kEnqueue, [&t = rig.t, &queue, place] { queue.fill(t.piece(place)); });
}

}  // namespace

Shape contiguous(std::size_t size) { return {size, range(0, size)}; }

ShapeOf face(int axis, std::size_t depth) {
  return [=](std::size_t size) {
    const auto side =
        std::max(static_cast<std::size_t>(std::sqrt(size / (sizeof(double) * depth))), 2 * depth);
    const std::array strides{sizeof(double), sizeof(double) * side, sizeof(double) * side * side};
    const auto extent = [&](int along) { return along == axis ? depth : side; };
    return Shape{strides[2] * side,
                 {{sizeof(double) * extent(0), {extent(1), extent(2), 1}},
                  {depth * strides.at(static_cast<std::size_t>(axis)), {strides[1], strides[2]}}}};
  };
}

ShapeOf chunks(std::size_t chunk_bytes, std::size_t stride) {
  return [=](std::size_t size) {
    return Shape{size / chunk_bytes * stride, {{chunk_bytes, {size / chunk_bytes, 1, 1}}, {0, {stride}}}};
  };
}

Pattern copy(Engine engine, ShapeOf shape_of) {
  return [engine, shape_of = std::move(shape_of)](Rig& rig, const Route& route) {
    const auto [array_bytes, part] = shape_of(rig.t.size);
    const Buffer from = rig.allocate(route.from, array_bytes);
    const Buffer to = rig.allocate(route.to, array_bytes);
    const int stream = rig.next_stream();
    rig.t.sends(from, part, stream);
    rig.t.receives(to, part, {0, stream}, part.layout);
    keep_rest(rig.t, to, part);
    rig.t.size = part.box.bytes();

    const Move move{part.box, to.data, part.layout, from.data, part.layout};
    if (engine == Engine::kPacked) return add_packed(rig, route, move);
    const auto [rows, layout] = simplified(part);
    const Move flat{rows, to.data, layout, from.data, layout};
    // Pageable memory is staged by the calling thread, which also does copies within the host.
    const bool blocks =
        !route.from.memory || !route.to.memory || (route.from.on_host() && route.to.on_host());
    Queue& queue = rig.queue(engine == Engine::kPull && !route.to.on_host() ? route.to.gpu : route.gpu());
    rig.add(queue, blocks ? Calls::kBlock : Calls::kEnqueue, [=, &queue] {
      switch (engine) {
        case Engine::kCopy: return queue.copy(to.data, from.data, to.bytes);
        case Engine::kCopyPeer:
          return queue.copy_peer(to.data, route.to.gpu, from.data, route.from.gpu, to.bytes);
        case Engine::kCopy2d: return queue.copy_2d(flat.box.rows() > 1 ? flat : move);
        case Engine::kCopy3d: return queue.copy_3d(move);
        case Engine::kCopy3dPeer: return queue.copy_3d_peer(move, route.to.gpu, route.from.gpu);
        default: return queue.move(flat);
      }
    });
  };
}

void zero_copy_read(Rig& rig, const Route& route) {
  const std::size_t place = rig.t.sends(rig.allocate(route.from, rig.t.size), rig.next_stream());
  add_reader(
      rig, route.to, [&t = rig.t, place] { return t.piece(place); }, false);
}

void zero_copy_write(Rig& rig, const Route& route) {
  add_writer(rig, route.from, rig.allocate(route.to, rig.t.size), range(0, rig.t.size));
}

// One word of each page is written, and the rest must survive the journey.
Pattern demand(std::size_t threads) {
  return [threads](Rig& rig, const Route& route) {
    const Buffer buffer = rig.allocate(route.from, rig.t.size);
    const std::size_t page = page_bytes();
    const std::size_t pages = buffer.bytes / page;
    rig.t.sends(buffer, {{page - kLaneBytes, {pages, 1, 1}}, {kLaneBytes, {page}}}, rig.next_stream());
    for (std::size_t thread = 0; thread < threads; ++thread) {
      const std::size_t first = pages * thread / threads;
      add_writer(rig, route.to, buffer,
                 {{kLaneBytes, {pages * (thread + 1) / threads - first, 1, 1}}, {first * page, {page}}});
    }
  };
}

void prefetch(Rig& rig, const Route& route) {
  const Buffer buffer = rig.allocate(route.from, rig.t.size);
  rig.t.sends(buffer, rig.next_stream());
  Queue& queue = rig.queue(route.to.on_host() ? route.from.gpu : route.to.gpu);
  rig.add(queue, Calls::kMayDefer,
          [=, &queue] { queue.prefetch(buffer.data, buffer.bytes, route.to.device()); });
}

void managed_latency(Rig& rig, const Route& route) {
  const std::size_t hops = rig.t.size / kLatencyStride;
  const std::size_t place = rig.t.sends(rig.allocate(route.from, rig.t.size), rig.next_stream());
  rig.t.operations = hops;
  add_reader(
      rig, route.to,
      [&t = rig.t, place, hops] {
        Piece piece = t.piece(place);
        piece.region = {{2 * kLaneBytes, {hops, 1, 1}}, {0, {kLatencyStride}}};
        piece.source = piece.region.layout;
        return piece;
      },
      true);
}

}  // namespace perfloom::bench::gpu
