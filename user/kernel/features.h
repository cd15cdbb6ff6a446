/* What this kernel and these privileges allow, found by trying. */
#pragma once

#include "base/error.h"

#define OLDEST_KERNEL "5.15"
#define OLDEST_TESTED_KERNEL "6.1"

enum link_type {
    LINK_AUTO,
    LINK_MULTI, /* one link for all sites of a file; Linux 6.10 and later */
    LINK_PERF,  /* a perf event for each site */
};

bool features_has_capability(int capability);
/* Whether the kernel has bpf_loop(), which came in Linux 5.17. */
bool features_has_loops(void);
/* The errors name what is missing. */
int features_check_privileges(enum link_type link, struct error *error);
int features_check_kernel(struct error *error);
/* Resolves LINK_AUTO, and refuses a forced type that cannot work. */
int features_choose_link(enum link_type *link, struct error *error);
