#include "jobs.hpp"

#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace nb = nanobind;
namespace {

nb::handle input_warning;

// An Error, or a fault of the file system that no reader has reworded.
void translate(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::runtime_error& error) {
    if (dynamic_cast<const nb::builtin_exception*>(&error) != nullptr) throw;
    PyErr_SetObject(static_cast<PyObject*>(type), python_text(error.what()).ptr());
  }
}

}  // namespace

void declare_exceptions(nb::module_& module) {
  const nb::handle error = PyErr_NewExceptionWithDoc(
      "perfloom.Error", "Bad usage or bad input, in the command line's words.", PyExc_Exception, nullptr);
  input_warning = PyErr_NewExceptionWithDoc(
      "perfloom.InputWarning", "What the command line prints to standard error.", PyExc_UserWarning, nullptr);
  module.attr("Error") = error;
  module.attr("InputWarning") = input_warning;
  nb::register_exception_translator(translate, error.ptr());
}

void run_without_gil(std::size_t threads, const std::function<void(const Warn&)>& work) {
  std::vector<std::string> warnings;
  std::exception_ptr failure;
  try {
    const nb::gil_scoped_release released;
    run_cancellable([&] { work([&](const std::string& text) { warnings.push_back(text); }); }, threads,
                    [] {
                      const nb::gil_scoped_acquire acquired;
                      return PyErr_CheckSignals() != 0;
                    });
  } catch (...) {
    failure = std::current_exception();
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  for (const std::string& text : warnings) {
    if (PyErr_WarnFormat(input_warning.ptr(), 2, "%U", python_text(text).ptr()) != 0)
      throw nb::python_error();
  }
  if (failure) std::rethrow_exception(failure);
}

nb::str python_text(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

}  // namespace perfloom
