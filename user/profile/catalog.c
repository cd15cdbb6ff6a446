#include "profile/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "profile/yaml.h"

static const struct {
    const char *name, *text;
} embedded[] = {
#include <profiles.inc>
};

static int add(struct catalog *catalog, struct profile *profile)
{
    if (!profile)
        return -1;
    vec_each(known, &catalog->profiles) {
        if (text_equal((*known)->name, profile->name)) {
            profile_free(profile);
            return 0;
        }
    }
    vec_push(&catalog->arena, &catalog->profiles, profile);
    return 0;
}

static int add_file(struct catalog *catalog, const char *path, struct error *error)
{
    size_t size;
    const char *text = file_read(&catalog->arena, AT_FDCWD, path, YAML_MAX_BYTES, &size);
    if (text)
        return add(catalog, profile_parse(path, text, size, error));
    error_set(error, errno, "cannot read the profile %s", path);
    return advise(error, "--profile takes a YAML file of at most 1 MiB");
}

static int keep_only(struct catalog *catalog, const char *name, struct error *error)
{
    vec_each(profile, &catalog->profiles) {
        struct profile *wanted = *profile;
        if (!text_equal(wanted->name, name))
            continue;
        *profile = catalog->profiles.at[0];
        catalog->profiles.at[0] = wanted;
        while (catalog->profiles.len > 1)
            profile_free(catalog->profiles.at[--catalog->profiles.len]);
        catalog->forced = true;
        return 0;
    }
    error_set(error, 0, "there is no runtime called \"%s\"", name);
    error->code = EINVAL;
    return advise(error, "choose from %s, or load another with --profile",
                  catalog_names(&catalog->arena, catalog));
}

int catalog_load(struct catalog *catalog, const string_vec *files, const char *only,
                 struct error *error)
{
    vec_each(path, files)
        if (add_file(catalog, *path, error) < 0)
            return -1;
    for (size_t i = 0; i < COUNT_OF(embedded); i++)
        if (add(catalog, profile_parse(embedded[i].name, embedded[i].text, strlen(embedded[i].text),
                                       error)) < 0)
            return -1;
    return only ? keep_only(catalog, only, error) : 0;
}

void catalog_release(struct catalog *catalog)
{
    vec_each(profile, &catalog->profiles)
        profile_free(*profile);
    arena_release(&catalog->arena);
}

const char *catalog_names(struct arena *arena, const struct catalog *catalog)
{
    string_vec names = {0};
    vec_each(profile, &catalog->profiles)
        vec_push(arena, &names, (*profile)->name);
    return text_join(arena, &names, ", ");
}

const struct hints *catalog_hints(const struct catalog *catalog, const char *runtime)
{
    static const struct hints none;
    vec_each(profile, &catalog->profiles)
        if (text_equal((*profile)->name, runtime))
            return &(*profile)->hints;
    return &none;
}
