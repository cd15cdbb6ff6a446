#include "proc/selectors.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

int selectors_add_pattern(struct selectors *selectors, const char *pattern, struct error *error)
{
    regex_t *compiled = arena_new(&selectors->arena, regex_t);
    int code = regcomp(compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (code) {
        char problem[128];
        regerror(code, compiled, problem, sizeof(problem));
        error_set(error, 0, "--match \"%s\": %s", pattern, problem);
        return advise(error, "it takes an extended regular expression, as grep -E does");
    }
    vec_push(&selectors->arena, &selectors->patterns, compiled);
    return 0;
}

static dev_t device_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status.st_dev;
}

int selectors_add_cgroup(struct selectors *selectors, const char *path, struct error *error)
{
    struct arena *arena = &selectors->arena;
    const char *group = path;
    if (text_starts(path, CGROUP_ROOT)) {
        if (access(path, F_OK) < 0) {
            error_set(error, errno, "--cgroup %s", path);
            return advise(error, "/proc/PID/cgroup shows a process's groups; a path in that form "
                                 "need not exist yet");
        }
        group = path + strlen(CGROUP_ROOT);
        /* With cgroup v1 each hierarchy is mounted one level down. */
        if (*group && device_of(path) != device_of(CGROUP_ROOT))
            group = strchrnul(group + 1, '/');
    }
    char *clean = arena_printf(arena, "%s%s", *group == '/' ? "" : "/", group);
    while (text_ends(clean, "/"))
        clean[strlen(clean) - 1] = '\0';
    vec_push(arena, &selectors->cgroups, clean);
    return 0;
}

void selectors_release(struct selectors *selectors)
{
    vec_each(pattern, &selectors->patterns)
        regfree(*pattern);
    arena_release(&selectors->arena);
}

bool selectors_are_empty(const struct selectors *selectors)
{
    return !selectors->all && !selectors->patterns.len && !selectors->cgroups.len;
}

bool cgroups_contain(const char *text, const char *group)
{
    /* Each line is number:controllers:path. */
    for (const char *line = text, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        const char *path = memchr(line, '/', (size_t)(end - line));
        if (path && text_starts(path, group) && strchr("/\n", path[strlen(group)]))
            return true;
    }
    return false;
}

bool selectors_match(const struct selectors *selectors, const struct process *process)
{
    struct arena scratch = {0};
    /* Kernel threads have no command line, and nothing to probe. */
    const char *command = process->pid == getpid() ? "" : process_command(&scratch, process);
    const char *cgroups =
        selectors->cgroups.len ? process_read_file(&scratch, process, "cgroup", NULL) : NULL;
    bool matches = selectors->all;
    vec_each(pattern, &selectors->patterns)
        matches = matches || regexec(*pattern, command, 0, NULL, 0) == 0;
    vec_each(group, &selectors->cgroups)
        matches = matches || (cgroups && cgroups_contain(cgroups, *group));
    matches = matches && *command;
    arena_release(&scratch);
    return matches;
}
