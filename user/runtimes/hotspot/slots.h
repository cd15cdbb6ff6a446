#pragma once

/* What HotSpot does not publish of its frames, in words below the frame pointer. */
struct frame_slots {
    unsigned sender, method, bytecode; /* in the interpreter's */
    unsigned wrapper;                  /* in that of a call from the VM */
};

struct frame_slots hotspot_slots(unsigned release);
