/*
 * The `gctrace` of the archive. It is linked statically, and runs the real program with the dynamic
 * loader and the libraries in the folder lib beside it, so that it needs none of the host's.
 */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/self.h"

int main(int argc, char **argv)
{
    char own[PATH_MAX], *loader, *program;
    if (!realpath("/proc/self/exe", own)) {
        fprintf(stderr, "gctrace: cannot find its own folder: %s\nMount /proc.\n", strerror(errno));
        return 1;
    }
    /* The loader has gctrace's name, because the process is named after it. */
    const char *folder = dirname(own);
    if (asprintf(&loader, "%s/lib/gctrace", folder) < 0 ||
        asprintf(&program, "%s/lib/program", folder) < 0)
        abort();
    const char *first[] = {LOADER_WORDS("gctrace", program)};
    const size_t count = sizeof(first) / sizeof(*first);
    const char **words = (const char **)calloc(count + (size_t)argc + 1, sizeof(*words));
    if (!words)
        abort();
    memcpy((void *)words, (const void *)first, sizeof(first));
    for (int i = 1; i < argc; i++)
        words[count + (size_t)i - 1] = argv[i];
    execv(loader, (char *const *)words);
    fprintf(stderr,
            "gctrace: cannot run %s: %s\nKeep the unpacked folder whole, and link to this file "
            "instead of copying it.\n",
            loader, strerror(errno));
    exit(1);
}
