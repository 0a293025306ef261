// The subcommands.
#pragma once

#include "cli/command.hpp"

namespace perfloom {

void add_record(Command program, const std::vector<std::string>& after_separator);
void add_report(Command program);
void add_table(Command program);
void add_compare(Command program);
void add_replay(Command program);
void add_model(Command program);
void add_predict(Command program);
void add_cluster(Command program);
void add_doctor(Command program);
void add_build_probes(Command program);

// The benchmark program parses the words itself.
[[noreturn]] void run_bench(const std::vector<std::string>& words);

}  // namespace perfloom
