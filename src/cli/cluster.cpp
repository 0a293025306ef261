#include "cli/commands.hpp"

namespace perfloom {

void add_cluster(Command /*program*/) {}

}  // namespace perfloom
