// Runs C++ work for Python: without the GIL, until Ctrl-C, and with Python's warnings and errors.
#pragma once

#include <nanobind/nanobind.h>

#include "io/source.hpp"

namespace perfloom {

// Also adds Error and InputWarning to the module.
void set_up_jobs(nanobind::module_& module);

// `threads` is 0 for all cores.
void run_without_gil(std::size_t threads, const std::function<void(const Warn&)>& work);

template <class Work>
auto job(std::size_t threads, const Work& work) {
  std::optional<std::invoke_result_t<Work, const Warn&>> result;
  run_without_gil(threads, [&](const Warn& warn) { result.emplace(work(warn)); });
  return std::move(*result);
}

// Bytes that are no UTF-8 become U+FFFD.
nanobind::str python_text(std::string_view text);

}  // namespace perfloom
