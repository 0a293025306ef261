#include "cli/commands.hpp"

namespace perfloom {

void add_replay(Command /*program*/) {}

}  // namespace perfloom
