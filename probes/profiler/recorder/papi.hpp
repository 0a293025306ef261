// PAPI, which is loaded only when one of its events is asked for. Its header is not needed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfloom::probe {

struct PapiEvent {
  std::size_t set;
  std::size_t position;
};

// Returns why not, or null.
const char* add_papi_event(const char* name, PapiEvent& event);
void start_papi();
void stop_papi();

// Reads all events; read_papi_event() then gives each.
void refresh_papi();
bool read_papi_event(PapiEvent event, std::int64_t& value);

}  // namespace perfloom::probe
