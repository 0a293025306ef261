#include "cli/command.hpp"

#include <CLI/CLI.hpp>

#include "model/error.hpp"

namespace perfloom {
namespace {

template <class Variable>
CLI::Option* add(CLI::App& app, const OptionHelp& help, Variable& variable) {
  return app.add_option(help.names, variable, help.text)->type_name(help.value)->required(*help.names != '-');
}

}  // namespace

Command Command::subcommand(const char* name, const char* text, const char* examples) {
  return Command(*app_.add_subcommand(name, text)->footer(std::string("Examples:\n") + examples));
}

void Command::flag(const char* names, const char* text, bool& value) { app_.add_flag(names, value, text); }

void Command::option(const OptionHelp& help, std::string& value) { add(app_, help, value); }

void Command::option(const OptionHelp& help, std::filesystem::path& value) { add(app_, help, value); }

void Command::option(const OptionHelp& help, std::vector<std::filesystem::path>& values) {
  add(app_, help, values)->allow_extra_args(*help.names != '-');
}

void Command::option(const OptionHelp& help, std::optional<double>& value) { add(app_, help, value); }

void Command::option(const OptionHelp& help, std::optional<std::int64_t>& value) { add(app_, help, value); }

void Command::on_option(const OptionHelp& help, const std::function<void(const std::int64_t&)>& take) {
  app_.add_option_function(help.names, take, help.text)->type_name(help.value);
}

void Command::list(const OptionHelp& help, std::vector<std::string>& values) {
  add(app_, help, values)->allow_extra_args(false)->delimiter(',');
}

void Command::repeated(const OptionHelp& help, std::vector<std::string>& values) {
  add(app_, help, values)->allow_extra_args(false);
}

void Command::action(std::function<void()> run) { app_.callback(std::move(run)); }

void Command::action_on_rest(std::function<void(std::vector<std::string>)> run) {
  app_.prefix_command()->callback([&app = app_, run = std::move(run)] {
    std::vector<std::string> words = app.remaining();
    if (!words.empty() && words.front().starts_with('-')) throw CLI::ExtrasError({words.front()});
    run(std::move(words));
  });
}

int run_program(const std::vector<std::string>& words, const std::function<void(Command)>& declare) {
  CLI::App app("Perfloom shows where an HPC program's time goes, why, and what to change.", "perfloom");
  app.set_version_flag("--version", "perfloom " PERFLOOM_VERSION);
  app.require_subcommand(0, 1);
  declare(Command(app));
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return kBadInput;
}

}  // namespace perfloom
