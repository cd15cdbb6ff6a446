/* Real containers, under runc. Their root has this machine's /usr, read-only. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "support/serve.h"

#define DAEMONSET "deploy/container/daemonset.yaml"

SUITE(containers);

struct container {
    const char *id;
    words command;
};

static json_t *array_of(words list)
{
    json_t *array = json_array();
    for (; *list; list++)
        json_array_append_new(array, json_string(*list));
    return array;
}

static json_t *bound(const char *source, const char *destination)
{
    return json_pack("{ss ss ss s[ss]}", "destination", destination, "type", "bind", "source",
                     source, "options", "bind", "ro");
}

/* It has a cgroup that is named as Docker does it. */
static struct container container_of(const char *name, words arguments, words capabilities,
                                     words namespaces)
{
    const char *bundle = scratch_path(name),
               *id = format("%016llx%048x", (unsigned long long)monotonic_ns(), getpid());
    run_ok(WORDS("mkdir", "-p", format("%s/rootfs", bundle)));
    run_ok(WORDS("ln", "-s", "usr/bin", "usr/lib", "usr/lib64", format("%s/rootfs", bundle)));
    json_t *kinds = json_array(), *granted = array_of(capabilities);
    for (words kind = namespaces; *kind; kind++)
        json_array_append_new(kinds, json_pack("{ss}", "type", *kind));
    json_t *config = json_pack(
        "{ss s{so ss s[s] sb s{sO sO sO}} s{ss sb} s[{ss ss ss} {ss ss ss} ooo] s{so ss}}",
        "ociVersion", "1.0.2", "process", "args", array_of(arguments), "cwd", "/", "env",
        "PATH=/usr/bin", "noNewPrivileges", true, "capabilities", "bounding", granted, "effective",
        granted, "permitted", granted, "root", "path", "rootfs", "readonly", true, "mounts",
        "destination", "/proc", "type", "proc", "source", "proc", "destination", "/dev", "type",
        "tmpfs", "source", "tmpfs", bound("/usr", "/usr"), bound("/sys", "/sys"),
        bound(gctrace_path(), "/gctrace"), "linux", "namespaces", kinds, "cgroupsPath",
        format("/docker-%s.scope", id));
    cr_assert(config && json_dump_file(config, format("%s/config.json", bundle), 0) == 0);
    return (struct container){
        id, words_join(WORDS("runc", "--root", scratch_path("runc"), "run", "--bundle", bundle, id),
                       NULL)};
}

static words daemonsets_capabilities(void)
{
    const char *list = strstr(read_text(DAEMONSET), " add: [") + strlen(" add: [");
    list = format("CAP_%.*s\n", (int)strcspn(list, "]"), list);
    return words_from_lines(replace(list, ", ", "\nCAP_"));
}

Test(containers, an_agent_with_the_daemonsets_capabilities_traces_another_container)
{
    usable_link((struct way){.link = "multi"});
    const char *script = "import gc, os; gc.disable(); print('ready'); os.read(0, 1)\n"
                         "for _ in range(7): gc.collect()\n"
                         "print('{}'); os.read(0, 1)";
    struct container app = container_of("app", WORDS("python3", "-Iuc", script), WORDS(NULL),
                                        WORDS("pid", "mount", "network", "ipc", "uts"));
    struct child *python = workload_start(app.command);
    /* hostPID: the host is this test's own pid namespace. */
    struct container node = container_of(
        "agent", WORDS("/gctrace", "serve", "--all", "--group-by", "--listen=127.0.0.1:0"),
        daemonsets_capabilities(), WORDS("mount", "ipc", "uts"));
    struct server agent = serve_await(child_start(node.command));
    const char *file = scratch_path("run.json");
    struct child *tracer = child_start(GCTRACE("--match", "^python3 -Iuc", "-o", file));
    child_await_line(tracer, tracer->err, "Tracing 1 process", 1);

    workload_work(python, 1);
    serve_await_sum(
        agent, "gctrace_collections_total",
        WORDS(format("container=\"%.12s\"", app.id), format("service=\"%.12s\"", app.id)), 7);
    child_signal(tracer, SIGINT);
    assert_status(child_wait(tracer), 0);
    json_t *process = only_process(parse_json(read_text(file)));
    assert_count("collections", number_at(process, "collections.total"), 7);
    cr_assert_str_eq(string_at(process, "container_id"), app.id);
    serve_stop(agent);
    assert_status(child_finish(python), 0);
}
