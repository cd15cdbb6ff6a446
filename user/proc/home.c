#include "proc/home.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

#define CONTAINER_ID 64
#define SHORT_ID 12
#define UNIT_SUFFIX ".service"

/* Docker, containerd, CRI-O and Podman put the id in the cgroup's path. The last is innermost. */
static const char *find_container_id(const char *text)
{
    const char *id = NULL;
    for (const char *at = text; *at;) {
        size_t run = strspn(at, "0123456789abcdef");
        id = run == CONTAINER_ID ? at : id;
        at += run ?: 1;
    }
    return id;
}

/* Groups that name no service. Each login session would otherwise add a value to the label. */
static bool is_nameless(const char *group)
{
    return !*group || text_equal(group, "..") || text_equal(group, "init.scope") ||
           text_starts(group, "session-") || text_starts(group, "user@") ||
           text_ends(group, ".slice");
}

/* The innermost unit, which may have groups of its own below it; or else the group itself. */
static const char *service_in_path(struct arena *scratch, const char *line)
{
    char *rest = arena_strndup(scratch, line, strcspn(line, "\n"));
    const char *unit = NULL, *last = "";
    for (char *group; (group = strsep(&rest, "/"));) {
        last = group;
        if (!is_nameless(group) && text_ends(group, UNIT_SUFFIX))
            unit = arena_strndup(scratch, group, strlen(group) - strlen(UNIT_SUFFIX));
    }
    return unit && *unit ? unit : is_nameless(last) ? NULL : last;
}

struct home home_in_cgroups(struct arena *arena, const char *text)
{
    /* The hierarchy of cgroup v2, then those of v1 that follow services. */
    static const char *const hierarchies[] = {"\n0::", ":name=systemd:", ":cpu,cpuacct:", ":cpu:"};
    const char *id = find_container_id(text), *service = NULL;
    if (id)
        return (struct home){arena_strndup(arena, id, CONTAINER_ID),
                             arena_strndup(arena, id, SHORT_ID),
                             arena_strndup(arena, id, SHORT_ID)};
    struct arena scratch = {0};
    const char *lines = arena_printf(&scratch, "\n%s", text);
    for (size_t i = 0; !service && i < COUNT_OF(hierarchies); i++) {
        const char *line = strstr(lines, hierarchies[i]);
        service = line ? service_in_path(&scratch, line + strlen(hierarchies[i])) : NULL;
    }
    struct home home = {.service = arena_strdup(arena, service)};
    arena_release(&scratch);
    return home;
}

struct home home_of(struct arena *arena, const struct process *process)
{
    struct arena scratch = {0};
    struct home home =
        home_in_cgroups(arena, process_read_file(&scratch, process, "cgroup", NULL) ?: "");
    struct stat ours, theirs;
    if (!home.container && stat("/proc/self/ns/pid", &ours) == 0 &&
        stat(arena_printf(&scratch, "/proc/%d/ns/pid", process->pid), &theirs) == 0 &&
        ours.st_ino != theirs.st_ino) {
        home.container = arena_printf(arena, "pidns-%llu", (unsigned long long)theirs.st_ino);
        if (!home.service)
            home.service = arena_strdup(arena, home.container);
    }
    arena_release(&scratch);
    return home;
}

void home_drop(struct arena *arena, struct home *home)
{
    arena_drop(arena, (void *)home->container_id);
    arena_drop(arena, (void *)home->container);
    arena_drop(arena, (void *)home->service);
    *home = (struct home){0};
}
