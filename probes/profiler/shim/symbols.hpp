#pragma once

namespace perfloom::probe {

// The definition that `caller` would reach without the shim; null if there is none.
void* find_hidden(const char* symbol, const void* caller);

// A symbol that the shim does not export, as the application sees it; null if there is none.
void* find_in_application(const char* symbol);

// The file that the shim was loaded from.
const char* shim_path();
bool is_in_shim(const void* address);

}  // namespace perfloom::probe
