#include "cli/commands.hpp"
#include "launch/bench_program.hpp"
#include "launch/process.hpp"
#include "launch/site_probes.hpp"

namespace perfloom {

void run_bench(const std::vector<std::string>& words) {
  std::string mpi;
  std::string group;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string before = at > 0 ? words[at - 1] : "";
    if (before == "--mpi") mpi = word;
    if (word.starts_with("--mpi=")) mpi = word.substr(word.find('=') + 1);
    // These words can also be an option's value.
    const bool is_group =
        word == "mpi" || word == "halo" || word == "verify" || word == "host" || word == "gpu";
    const bool is_value = before == "--filter" || before == "--benchmark_filter" || before == "--buffers" ||
                          before == "-o" || before == "--output" || before == "--benchmark_out";
    if (is_group && !is_value && group.empty()) group = word;
  }
  const bool wants_mpi = group == "mpi" || group == "halo" || group == "verify";
  use_user_probes();
  std::vector<std::string> command{find_bench_program(wants_mpi, mpi).string()};
  command.insert(command.end(), words.begin(), words.end());
  become(command);
}

}  // namespace perfloom
