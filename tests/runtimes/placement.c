/* The single-stepped probes that each tested build may have. docs/performance.md says why. */
#include <string.h>

#include "runtimes/jvm_log.h"
#include "support/trace.h"

SUITE(placement);

#define LIBRARY(name) "/usr/lib/x86_64-linux-gnu/" name
/* A site that is single-stepped in the build of Debian 13, and not in that of 12. It comes last. */
#define ON_13(site) (strverscmp(system_python_release(), "3.11") > 0 ? (site) : NULL)
#define D_PROGRAM(...) compile_fixture("churn.d", WORDS(__VA_ARGS__))
#define GO_PROGRAM(go) build_go_fixture(go, WORDS("tests/fixtures/go_churn.go"))

/* Each word of `allowed` is the path of a site, and stands for one instruction. */
static void check_stepped(const char *file, words allowed)
{
    json_t *list = list_sites(WORDS(file)), *site;
    uint64_t named = 0;
    size_t index;

    cr_assert(json_array_size(value_at(list, "sites")) > 0);
    json_array_foreach(value_at(list, "sites"), index, site) {
        uint64_t limit = 0, stepped = number_at(site, "single_stepped");
        for (words name = allowed; *name; name++)
            limit += strcmp(*name, string_at(site, "name")) == 0;
        assert_between(string_at(site, "name"), stepped, 0, limit);
        named += stepped;
    }
    /* The mark of a loop that no step owns belongs to no site. */
    assert_between("all single-stepped probes", number_at(list, "single_stepped"), 0, named);
}

#define TEST_BUILD(name, file, ...)                  \
    Test(placement, name##_steps_only_where_it_must) \
    {                                                \
        check_stepped(file, WORDS(__VA_ARGS__));     \
    }

TEST_BUILD(boehm, LIBRARY("libgc.so.1"), NULL)

TEST_BUILD(cpython_debian, "/usr/bin/python3", "collect/subtract_refs")
TEST_BUILD(cpython_debian_library, format(LIBRARY("libpython%s.so.1"), system_python_release()),
           "collect/subtract_refs")
TEST_BUILD(cpython_313, cached("py313/bin/python3"), NULL)
TEST_BUILD(cpython_314, cached("py314/bin/python3"), NULL)
TEST_BUILD(cpython_free_threaded, cached("py314t/bin/python3"), "collect/world_stopped",
           "collect/delete_garbage", "collect/call_weakref_callbacks")

TEST_BUILD(d_ldc_static, D_PROGRAM("ldc2", "-O", "--singleobj", "--link-defaultlib-shared=false"),
           "fullcollect", ON_13("fullcollect/minimize"))
TEST_BUILD(d_ldc_shared, D_PROGRAM("ldc2", "-O", "--singleobj", "--link-defaultlib-shared=true"),
           "fullcollect", "fullcollect/sweep", "fullcollect/minimize")
TEST_BUILD(d_gdc_static, D_PROGRAM("gdc", "-O2", "-static-libphobos"), "fullcollect/minimize")
TEST_BUILD(d_gdc_shared, D_PROGRAM("gdc", "-O2", "-shared-libphobos"), "fullcollect/sweep",
           "fullcollect/minimize", ON_13("fullcollect"))

TEST_BUILD(go_debian, GO_PROGRAM("go"), "mark_assist", "mark_assist", "mark_assist",
           ON_13("mark_assist"))
TEST_BUILD(go_conda, GO_PROGRAM(cached("go126/bin/go")), "mark_assist", "mark_assist",
           "mark_assist", "mark_assist")

TEST_BUILD(hotspot_17, LIBJVM17, "safepoint/collect", "safepoint/collect", "safepoint/collect",
           "safepoint/collect", "safepoint/collect", "safepoint/collect/serial_young")
TEST_BUILD(hotspot_25, cached("jdk25/lib/jvm/lib/server/libjvm.so"), NULL)

TEST_BUILD(moarvm, "/usr/lib/moar/libmoar.so", "gc", "gc", "gc", "gc")
TEST_BUILD(php, "/usr/bin/php", NULL)
TEST_BUILD(pypy_debian, "/usr/bin/pypy3", NULL)
TEST_BUILD(pypy_conda, cached("pypy/bin/pypy3"), NULL)
TEST_BUILD(ruby_debian, "/usr/bin/ruby", NULL)
TEST_BUILD(ruby_conda, cached("ruby4/bin/ruby"), "rb_gc")

TEST_BUILD(node_20, cached("node20/bin/node"), NULL)
TEST_BUILD(node_24, cached("node24/bin/node"), NULL)
TEST_BUILD(node_official, cached("node-official/bin/node"), "collect/minor_mark_sweep",
           "collect/mark_compact/finish", "incremental_step", "concurrent_mark")

Test(placement, dotnet_steps_only_where_it_must)
{
    /* The folder is named after the release. */
    const char *found =
        run_ok(WORDS("find", cached("dotnet10/lib/dotnet/shared"), "-name", "libcoreclr.so"));

    check_stepped(format("%.*s", (int)strcspn(found, "\n"), found), WORDS("time_to_suspend"));
}
