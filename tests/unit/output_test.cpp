#include "io/output.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <latch>
#include <thread>

#include "io/file_text.hpp"

namespace perfloom {
namespace {

TEST(Output, ThreadsWriteIntoOneFolderAtOnceAndTakeNoSignal) {
  constexpr int kThreads = 4;
  std::string folder = testing::TempDir() + "perfloom-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const auto name = [&](int index) { return folder + "/" + std::to_string(index); };
  std::latch all_are_writing(kThreads);
  std::array<std::thread, kThreads> threads;
  for (int index = 0; index < kThreads; ++index) {
    threads.at(static_cast<std::size_t>(index)) = std::thread([&, index] {
      write_output(name(index), [&](std::ostream& out) {
        out << index << std::flush;
        all_are_writing.arrive_and_wait();
      });
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int index = 0; index < kThreads; ++index) EXPECT_EQ(opening_of(name(index)), std::to_string(index));
  EXPECT_EQ(std::filesystem::remove_all(folder), kThreads + 1U);
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
}

}  // namespace
}  // namespace perfloom
