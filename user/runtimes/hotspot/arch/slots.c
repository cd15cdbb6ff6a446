#include "runtimes/hotspot/slots.h"

#include "arch/known.h"

struct frame_slots hotspot_slots(unsigned release)
{
    bool is_x86 = arch == &x86_arch;
    return (struct frame_slots){.sender = 1,
                                .method = 3,
                                .bytecode = release <= 8 ? 7
                                            : is_x86     ? 8
                                                         : 9,
                                .wrapper = is_x86 ? 6 : 8};
}
