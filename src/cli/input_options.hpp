// The options that choose what a subcommand reads.
#pragma once

#include "analysis/ensemble/study_options.hpp"
#include "cli/command.hpp"
#include "io/selection.hpp"

namespace perfloom {

// How to read, for a command that names its paths itself.
void add_reading_options(Command command, InputOptions& options);
// PATH and how to read it.
void add_input_options(Command command, InputOptions& options);
// Those, and which rows of which view to take.
void add_selection_options(Command command, Selection& selection);

void add_study_options(Command command, StudyOptions& options);

// These tell of any warnings.
Ensemble load(const InputOptions& options);
SelectedTable load(const Selection& selection);

}  // namespace perfloom
