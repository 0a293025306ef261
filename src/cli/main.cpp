#include <algorithm>

#include "cli/commands.hpp"
#include "cli/endings.hpp"

#include "model/error.hpp"

namespace perfloom {
namespace {

int run(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "bench") run_bench({words.begin() + 1, words.end()});
  // The words after "--" never reach the parser, which would split "[a,b]" and read "++".
  std::vector<std::string> after_separator;
  const auto separator = std::find(words.begin(), words.end(), "--");
  if (separator != words.end() && words.front() == "record") {
    after_separator.assign(separator + 1, words.end());
    words.erase(separator, words.end());
  }
  return run_program(words, [&](Command program) {
    add_record(program, after_separator);
    add_report(program);
    add_table(program);
    add_compare(program);
    program.subcommand("bench", "Measure and verify MPI, host and GPU transfers", "");
    add_replay(program);
    add_model(program);
    add_predict(program);
    add_cluster(program);
    add_doctor(program);
    add_build_probes(program);
  });
}

}  // namespace
}  // namespace perfloom

int main(int argc, char** argv) {
  return perfloom::run_to_an_orderly_end([&] { return perfloom::run({argv + 1, argv + argc}); });
}
