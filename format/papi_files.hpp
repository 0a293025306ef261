#pragma once

#include <array>

namespace perfloom::format {

// The names under which PAPI is looked for.
constexpr std::array kPapiFiles{"libpapi.so",     "libpapi.so.7.2", "libpapi.so.7.1",
                                "libpapi.so.7.0", "libpapi.so.6.0", "libpapi.so.5"};

}  // namespace perfloom::format
