#include "cli/endings.hpp"

#include <cstdio>
#include <cstdlib>
#include <typeinfo>

#include "cli/console.hpp"
#include "format/pending_file.hpp"
#include "model/error.hpp"
#include "model/out_of_memory.hpp"

namespace perfloom {
namespace {

// Made beforehand, because telling that memory ran out must take none.
const OutOfMemory kNoMemory;

// In a handler.
void tell_cause() {
  try {
    throw;
  } catch (const std::bad_alloc& error) {
    const bool names_file = typeid(error) == typeid(OutOfMemory);
    std::fprintf(stderr, "perfloom: %s\n", names_file ? error.what() : kNoMemory.what());
  } catch (const std::exception& error) {
    tell(error.what());
    if (std::string_view(error.what()).starts_with("pthread_create"))
      tell("a limit on memory or processes leaves no room for more threads. Use --threads 1, or raise it.");
  }
}

// The JSON library's destructors allocate, and the thread pool starts threads from its own. Neither can pass
// an exception on.
[[noreturn]] void end_at_once() {
  format::Uninterrupted::abandon_files();
  if (!std::current_exception()) std::abort();
  tell_cause();
  std::_Exit(kBadInput);
}

}  // namespace

int run_to_an_orderly_end(const std::function<int()>& program) {
  format::Uninterrupted::install_handlers();
  std::set_terminate(end_at_once);
  try {
    return program();
  } catch (const std::exception&) {
    tell_cause();
    return kBadInput;
  }
}

}  // namespace perfloom
