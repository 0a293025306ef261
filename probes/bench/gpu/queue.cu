// Streams, events, graphs and kernels, for CUDA and HIP alike.
#include <algorithm>

#include "bench/data/words.hpp"
#include "bench/gpu/calls.hpp"

namespace perfloom::bench::gpu {
namespace {

constexpr unsigned kBlockThreads = 256;
constexpr std::size_t kMostBlocks = 4096;
constexpr std::size_t kBlocksAtOnce = 4;  // fit on any multiprocessor, at up to 64 registers a thread
constexpr long long kLongestHoldCycles = 200'000'000;

// In pinned memory, which both sides read and write.
struct Mailbox {
  volatile std::size_t first_bad;
  volatile unsigned released;  // counts the releases, so that it need never be reset
};

__device__ std::size_t first_word() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t word_step() { return std::size_t{gridDim.x} * blockDim.x; }

template <std::size_t kBytes>
__global__ void fill_kernel(Piece piece, std::size_t words) {
  for (std::size_t word = first_word(); word < words; word += word_step()) fill_word<kBytes>(piece, word);
}

// Kernels of a stream run in order, and the threads of one all write the same tag.
template <std::size_t kBytes>
__global__ void check_kernel(Piece piece, std::size_t words, Mailbox* mailbox, std::size_t tag) {
  bool is_wrong = false;
  for (std::size_t word = first_word(); word < words; word += word_step())
    is_wrong |= is_word_wrong<kBytes>(piece, word);
  if (is_wrong && mailbox->first_bad == kNothingBad) mailbox->first_bad = tag;
}

template <std::size_t kBytes>
__global__ void move_kernel(Move move, std::size_t words) {
  for (std::size_t word = first_word(); word < words; word += word_step()) move_word<kBytes>(move, word);
}

__global__ void chase_kernel(Piece piece, Mailbox* mailbox) {
  if (!chase_rows(piece)) mailbox->first_bad = 0;
}

// The limit frees a host call that blocks until the stream is idle.
__global__ void hold_kernel(const Mailbox* mailbox, unsigned release) {
  const long long start = clock64();
  while (mailbox->released < release && clock64() - start < kLongestHoldCycles) {
  }
}

template <std::size_t kBytes>
struct Arguments {
  char bytes[kBytes];
};

template <std::size_t kBytes>
__global__ void empty_kernel(Arguments<kBytes> /*unused*/) {}

GPU(PitchedPtr) pitched(const std::byte* base, const Layout& layout) {
  GPU(PitchedPtr) pointer{};
  pointer.ptr = const_cast<std::byte*>(base) + layout.offset;
  pointer.pitch = pointer.xsize = layout.stride[0];
  pointer.ysize = layout.stride[1] / layout.stride[0];
  return pointer;
}

GPU(Memcpy3DParms) parameters_of(const Move& move) {
  GPU(Memcpy3DParms) copy{};
  copy.srcPtr = pitched(move.from, move.from_layout);
  copy.dstPtr = pitched(move.to, move.to_layout);
  copy.extent = {move.box.width, move.box.count[0], move.box.count[1]};
  copy.kind = GPU(MemcpyDefault);
  return copy;
}

class VendorGraph : public Graph {
 public:
  VendorGraph(GPU(Graph_t) graph, GPU(Stream_t) stream) : graph_(graph), stream_(stream) {}
  ~VendorGraph() override {
    VendorGraph::discard_instance();
    ignore(GPU(GraphDestroy)(graph_));
  }

  void instantiate() override { PERFLOOM_REQUIRE(GPU(GraphInstantiateWithFlags)(&instance_, graph_, 0)); }
  void discard_instance() override {
    if (instance_ != nullptr) ignore(GPU(GraphExecDestroy)(instance_));
    instance_ = nullptr;
  }
  void launch() override { PERFLOOM_REQUIRE(GPU(GraphLaunch)(instance_, stream_)); }

 private:
  GPU(Graph_t) graph_;
  GPU(Stream_t) stream_;
  GPU(GraphExec_t) instance_ = nullptr;
};

// Lives as long as the process, so it frees nothing.
class VendorQueue : public Queue {
 public:
  explicit VendorQueue(int device) : device_(device) {
    PERFLOOM_REQUIRE(GPU(SetDevice)(device));
    PERFLOOM_REQUIRE(GPU(StreamCreateWithFlags)(&stream_, GPU(StreamNonBlocking)));
    PERFLOOM_REQUIRE(GPU(EventCreate)(&start_));
    PERFLOOM_REQUIRE(GPU(EventCreate)(&end_));
    PERFLOOM_REQUIRE(GPU(DeviceGetAttribute)(&multiprocessors_, vendor::kMultiprocessors, device));
    void* mailbox = nullptr;
    PERFLOOM_REQUIRE(
        vendor::allocate_pinned(&mailbox, sizeof(Mailbox), vendor::kPinned | vendor::kFineGrained));
    mailbox_ = new (mailbox) Mailbox{kNothingBad, 0};
  }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    PERFLOOM_REQUIRE(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), stream()));
  }
  void copy_peer(std::byte* to, int to_device, const std::byte* from, int from_device,
                 std::size_t bytes) override {
    PERFLOOM_REQUIRE(GPU(MemcpyPeerAsync)(to, to_device, from, from_device, bytes, stream()));
  }
  void copy_2d(const Move& move) override {
    for (std::size_t plane = 0; plane < move.box.count[1]; ++plane) {
      const Position at{0, {0, plane, 0}};
      PERFLOOM_REQUIRE(GPU(Memcpy2DAsync)(move.to + offset_of(move.to_layout, at), move.to_layout.stride[0],
                                          move.from + offset_of(move.from_layout, at),
                                          move.from_layout.stride[0], move.box.width, move.box.count[0],
                                          GPU(MemcpyDefault), stream()));
    }
  }
  void copy_3d(const Move& move) override {
    const auto copy = parameters_of(move);
    PERFLOOM_REQUIRE(GPU(Memcpy3DAsync)(&copy, stream()));
  }
  void copy_3d_peer(const Move& move, int to_device, int from_device) override {
    PERFLOOM_REQUIRE(vendor::copy_3d_peer(parameters_of(move), to_device, from_device, stream()));
  }
  void prefetch(const std::byte* data, std::size_t bytes, int device) override {
    PERFLOOM_REQUIRE(vendor::prefetch(data, bytes, device, stream()));
  }

  [[nodiscard]] int device() const override { return device_; }
  void share_device(std::size_t kernels) override {
    const std::size_t room = kBlocksAtOnce * static_cast<std::size_t>(multiprocessors_);
    most_blocks_ = kernels > 1 ? std::max<std::size_t>(room / kernels, 1) : kMostBlocks;
  }

  void move(const Move& move) override {
    with_widest_word(alignment_bits(move), [&](auto bytes) {
      launch_over(move_kernel<bytes.value>, move, move.box.bytes() / bytes);
    });
  }
  void fill(const Piece& piece) override {
    with_widest_word(alignment_bits(piece), [&](auto bytes) {
      launch_over(fill_kernel<bytes.value>, piece, piece.region.box.bytes() / bytes);
    });
  }
  void check(const Piece& piece, std::size_t tag) override {
    with_widest_word(alignment_bits(piece), [&](auto bytes) {
      launch_over(check_kernel<bytes.value>, piece, piece.region.box.bytes() / bytes, mailbox_, tag);
    });
  }
  void chase(const Piece& piece) override { launch(chase_kernel, 1, 1, piece, mailbox_); }
  void launch_empty(std::size_t argument_bytes) override { launch_empty_from<1>(argument_bytes); }
  std::size_t first_bad() override {
    wait();
    const std::size_t tag = mailbox_->first_bad;
    mailbox_->first_bad = kNothingBad;
    return tag;
  }

  void hold() override {
    launch(hold_kernel, 1, 1, static_cast<const Mailbox*>(mailbox_), mailbox_->released + 1);
  }
  void release() override { mailbox_->released = mailbox_->released + 1; }
  void mark_start() override { PERFLOOM_REQUIRE(GPU(EventRecord)(start_, stream())); }
  void mark_end() override { PERFLOOM_REQUIRE(GPU(EventRecord)(end_, stream())); }
  void follow_start_of(Queue& other) override { follow(static_cast<VendorQueue&>(other).start_); }
  void follow_end_of(Queue& other) override { follow(static_cast<VendorQueue&>(other).end_); }
  double marked_seconds() override {
    float milliseconds = 0;
    PERFLOOM_REQUIRE(GPU(EventSynchronize)(end_));
    PERFLOOM_REQUIRE(GPU(EventElapsedTime)(&milliseconds, start_, end_));
    return 1e-3 * milliseconds;
  }

  void wait() override { PERFLOOM_REQUIRE(GPU(StreamSynchronize)(stream())); }
  void wait_for_device() override {
    stream();
    PERFLOOM_REQUIRE(GPU(DeviceSynchronize)());
  }

  std::unique_ptr<Graph> capture(const std::function<void()>& enqueue) override {
    GPU(Graph_t) graph = nullptr;
    PERFLOOM_REQUIRE(GPU(StreamBeginCapture)(stream(), GPU(StreamCaptureModeThreadLocal)));
    try {
      enqueue();
    } catch (const Refusal&) {
      ignore(GPU(StreamEndCapture)(stream_, &graph));
      throw;
    }
    PERFLOOM_REQUIRE(GPU(StreamEndCapture)(stream_, &graph));
    return std::make_unique<VendorGraph>(graph, stream_);
  }

 private:
  // A kernel starts only on the thread's current device. Asking is far cheaper than setting.
  GPU(Stream_t) stream() {
    int current = -1;
    PERFLOOM_REQUIRE(GPU(GetDevice)(&current));
    if (current != device_) PERFLOOM_REQUIRE(GPU(SetDevice)(device_));
    return stream_;
  }

  void follow(GPU(Event_t) event) { PERFLOOM_REQUIRE(GPU(StreamWaitEvent)(stream(), event, 0)); }

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, Parameters... arguments) {
    const auto own = stream();
    static_cast<void>(GPU(GetLastError)());  // MPI shares HIP's runtime, and may have left an error there
    PERFLOOM_LAUNCH(kernel, blocks, threads, own, arguments...);
    require(GPU(GetLastError)(), "a kernel");
  }

  template <class Subject, class... More>
  void launch_over(void (*kernel)(Subject, std::size_t, More...), const Subject& subject, std::size_t words,
                   More... more) {
    const std::size_t blocks = std::min((words + kBlockThreads - 1) / kBlockThreads, most_blocks_);
    if (blocks > 0) launch(kernel, static_cast<unsigned>(blocks), kBlockThreads, subject, words, more...);
  }

  template <std::size_t kBytes>
  void launch_empty_from(std::size_t bytes) {
    if constexpr (kBytes < kMostArgumentBytes) {
      if (bytes > kBytes) return launch_empty_from<2 * kBytes>(bytes);
    }
    launch(empty_kernel<kBytes>, 1, 1, Arguments<kBytes>{});
  }

  int device_;
  int multiprocessors_ = 0;
  std::size_t most_blocks_ = kMostBlocks;
  GPU(Stream_t) stream_ = nullptr;
  GPU(Event_t) start_ = nullptr;
  GPU(Event_t) end_ = nullptr;
  Mailbox* mailbox_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> make_vendor_queue(int device) { return std::make_unique<VendorQueue>(device); }

}  // namespace perfloom::bench::gpu
