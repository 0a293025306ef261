#pragma once

namespace perfloom::probe {

// The first rank of each host reads its network interfaces' counters at the start, and at the end stores what
// they have moved.
void note_network(bool at_end);

}  // namespace perfloom::probe
