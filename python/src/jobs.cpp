#include "jobs.hpp"

#include <pthread.h>

#include <thread>

#include "model/error.hpp"
#include "model/out_of_memory.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace nb = nanobind;
namespace {

// Python ends a daemon thread that takes the GIL back while the interpreter exits, which C++ does not
// survive. So the exit first stops their calls. The GIL guards both variables.
int running_jobs = 0;
std::optional<std::thread::id> exiting_thread;

void stop_other_jobs() {
  exiting_thread = std::this_thread::get_id();
  while (running_jobs > 0) {
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// If so, Python's error is set.
bool should_stop() {
  if (!exiting_thread || exiting_thread == std::this_thread::get_id()) return PyErr_CheckSignals() != 0;
  PyErr_SetNone(PyExc_SystemExit);
  return true;
}

// An Error, or a fault of the file system that no reader has reworded.
void translate(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const std::bad_alloc&) {
    PyErr_SetString(PyExc_MemoryError, OutOfMemory().what());
  } catch (const std::runtime_error& error) {
    if (dynamic_cast<const nb::builtin_exception*>(&error) != nullptr) throw;
    PyErr_SetObject(static_cast<PyObject*>(type), python_text(error.what()).ptr());
  }
}

}  // namespace

void set_up_jobs(nb::module_& module) {
  const nb::handle error = PyErr_NewExceptionWithDoc(
      "perfloom.Error", "Bad usage or bad input, in the command line's words.", PyExc_Exception, nullptr);
  const nb::handle input_warning = PyErr_NewExceptionWithDoc(
      "perfloom.InputWarning", "What the command line prints to standard error.", PyExc_UserWarning, nullptr);
  module.attr("Error") = error;
  module.attr("InputWarning") = input_warning;
  nb::register_exception_translator(translate, error.ptr());
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_other_jobs));
  pthread_atfork(nullptr, nullptr, [] { running_jobs = 0; });
}

void run_without_gil(std::size_t threads, const std::function<void(const Warn&)>& work) {
  std::vector<std::string> warnings;
  std::exception_ptr failure;
  if (should_stop()) throw nb::python_error();
  ++running_jobs;
  try {
    const nb::gil_scoped_release released;
    run_cancellable([&] { work([&](const std::string& text) { warnings.push_back(text); }); }, threads,
                    [] {
                      const nb::gil_scoped_acquire acquired;
                      return should_stop();
                    });
  } catch (...) {
    failure = std::current_exception();
  }
  --running_jobs;
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  for (const std::string& text : warnings)
    nb::module_::import_("perfloom._keywords").attr("warn")(python_text(text));
  if (failure) std::rethrow_exception(failure);
}

nb::str python_text(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

}  // namespace perfloom
