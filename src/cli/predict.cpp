#include "cli/commands.hpp"

namespace perfloom {

void add_predict(Command /*program*/) {}

}  // namespace perfloom
