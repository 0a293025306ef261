#include "profiler/recorder/thread_recorder.hpp"

#include <pthread.h>

#include <new>

#include "profiler/recorder/image.hpp"

namespace perfloom::probe {
namespace {

Lock lock;
ThreadRecorder* idle = nullptr;
pthread_key_t exit_hook;
bool has_exit_hook = false;

ThreadRecorder* create() {
  void* memory = std::malloc(sizeof(ThreadRecorder));
  if (memory == nullptr) image.give_up(ENOMEM);
  format::Thread* activity = image.add(format::Thread{});
  if (activity == nullptr) {
    std::free(memory);
    return nullptr;
  }
  auto* recorder = new (memory) ThreadRecorder;
  recorder->activity = activity;
  return recorder;
}

}  // namespace

ThreadRecorder* ThreadRecorder::adopt() {
  if (!image.recording()) return nullptr;
  const Guard guard(lock);
  if (!has_exit_hook) has_exit_hook = pthread_key_create(&exit_hook, retire) == 0;
  ThreadRecorder* recorder = idle != nullptr ? idle : create();
  if (recorder == nullptr) return nullptr;
  idle = recorder->next_idle_;
  if (has_exit_hook) pthread_setspecific(exit_hook, recorder);
  return perfloom_thread.recorder = recorder;
}

void ThreadRecorder::retire(void* recorder) {
  auto* ended = static_cast<ThreadRecorder*>(recorder);
  ended->regions.end_all();
  perfloom_thread.recorder = nullptr;
  const Guard guard(lock);
  ended->next_idle_ = idle;
  idle = ended;
}

}  // namespace perfloom::probe
