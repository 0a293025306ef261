// Declares subcommands and their options. Only command.cpp sees the parser, which is slow to compile.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace perfloom {

struct OptionHelp {
  const char* names;  // "-o,--output", or "PATH" for a required argument
  const char* value;  // how the help calls the value
  const char* text;
};

// The variables must live as long as the action, which is best done by letting it own them.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(app) {}

  Command subcommand(const char* name, const char* text, const char* examples);

  void flag(const char* names, const char* text, bool& value);
  void option(const OptionHelp& help, std::string& value);
  void option(const OptionHelp& help, std::filesystem::path& value);
  void option(const OptionHelp& help, std::vector<std::filesystem::path>& values);
  void option(const OptionHelp& help, std::optional<double>& value);
  void option(const OptionHelp& help, std::optional<std::int64_t>& value);
  void on_option(const OptionHelp& help, const std::function<void(const std::int64_t&)>& take);
  void list(const OptionHelp& help, std::vector<std::string>& values);  // separated by commas
  void repeated(const OptionHelp& help, std::vector<std::string>& values);

  void action(std::function<void()> run);
  // For a subcommand that runs another program. `run` gets the words that the options left over.
  void action_on_rest(std::function<void(std::vector<std::string>)> run);

 private:
  CLI::App& app_;
};

// Parses the words and runs the subcommand's action. Returns the exit status.
int run_program(const std::vector<std::string>& words, const std::function<void(Command)>& declare);

}  // namespace perfloom
