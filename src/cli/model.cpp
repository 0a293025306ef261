#include "cli/commands.hpp"

namespace perfloom {

void add_model(Command /*program*/) {}

}  // namespace perfloom
