// The options that several subcommands share.
#pragma once

#include "analysis/ensemble/study_options.hpp"
#include "cli/command.hpp"
#include "commands/outputs.hpp"
#include "io/selection.hpp"

namespace perfloom {

// How to read, for a command that names its paths itself.
void add_reading_options(Command command, InputOptions& options);
// PATH and how to read it.
void add_input_options(Command command, InputOptions& options);
// Which rows of which view to take.
void add_selection_options(Command command, Selection& selection);
void add_study_options(Command command, StudyOptions& options);
// -o and --format
void add_output_options(Command command, DocumentOutput& output);

// Other paths, read in the same way; null if there are none.
std::shared_ptr<Source> source_like(InputOptions options, std::vector<std::filesystem::path> paths);

}  // namespace perfloom
