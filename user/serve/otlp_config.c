#include "serve/otlp_config.h"

#include <sys/utsname.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

#define DEFAULT_INTERVAL_MS 15000
#define DEFAULT_TIMEOUT_MS 10000
#define PREFIX "OTEL_EXPORTER_OTLP_"

struct variable {
    const char *name;
    const char *value; /* NULL if it is unset or empty */
};

static struct variable variable(const char *name)
{
    const char *value = getenv(name);
    return (struct variable){name, value && *value ? value : NULL};
}

static struct variable either(const char *preferred, const char *fallback)
{
    struct variable first = variable(preferred);
    return first.value ? first : variable(fallback);
}

#define SETTING(name) either(PREFIX "METRICS_" name, PREFIX name)

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end && isblank((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

/* In place. Refuses control characters, with which a header's value could start another header. */
static bool percent_decode(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        unsigned char byte = (unsigned char)*from;
        if (byte == '%') {
            if (!isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]))
                return false;
            byte = (unsigned char)strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        }
        if (iscntrl(byte))
            return false;
        *to++ = (char)byte;
    }
    *to = '\0';
    return true;
}

static bool is_token(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-./^_`|~", *at))
            return false;
    return *name != '\0';
}

static int read_pairs(struct arena *arena, struct variable list, label_vec *pairs,
                      struct error *error)
{
    char *rest = arena_strdup(arena, list.value);
    for (unsigned nth = 1; rest; nth++) {
        char *value = trim(strsep(&rest, ","));
        if (!*value)
            continue;
        const char *name = trim(strsep(&value, "="));
        value = value ? trim(value) : NULL;
        if (!value || !is_token(name) || !percent_decode(value)) {
            error_set(error, 0, "entry %u of %s is malformed", nth, list.name);
            return advise(error, "write NAME=VALUE,NAME=VALUE with percent-encoded values and no "
                                 "control characters");
        }
        vec_push(arena, pairs, {name, value});
    }
    return 0;
}

static const char *set_attribute(struct otlp_config *config, const char *name, const char *value,
                                 bool replace)
{
    value = text_valid(&config->arena, value);
    vec_each(known, &config->resource)
        if (text_equal(known->name, name))
            return replace ? (known->value = value) : known->value;
    return vec_push(&config->arena, &config->resource, {name, value})->value;
}

static int read_resource(struct otlp_config *config, struct error *error)
{
    label_vec given = {0};
    if (read_pairs(&config->arena, variable("OTEL_RESOURCE_ATTRIBUTES"), &given, error) < 0)
        return -1;
    vec_each(pair, &given)
        set_attribute(config, pair->name, pair->value, true);
    const char *service = variable("OTEL_SERVICE_NAME").value;
    set_attribute(config, "service.name", service ?: "gctrace", service != NULL);
    struct utsname system = {0};
    uname(&system);
    const char *host = set_attribute(config, "host.name", system.nodename, false);
    set_attribute(config, "service.instance.id", host, false);
    return 0;
}

static int read_milliseconds(struct variable setting, uint64_t least, uint64_t *ms,
                             struct error *error)
{
    if (setting.value && !parse_number(setting.value, least, INT32_MAX, ms))
        return fail(error, "%s takes a whole number of milliseconds, such as 10000", setting.name);
    return 0;
}

static int read_path(struct variable setting, const char **path, struct error *error)
{
    *path = setting.value;
    if (*path && access(*path, R_OK) < 0)
        return fail_errno(error, errno, "cannot read the file that %s names", setting.name);
    return 0;
}

/* The specification wants an unknown choice reported, and then ignored. */
static void ignore(const struct otlp_options *options, const char *name, const char *choices)
{
    struct error error;
    error_set(&error, 0, "%s has a value that gctrace does not know, and ignores", name);
    error_advise(&error, "it takes %s", choices);
    options->on_failure(&error);
}

static bool is(const char *value, const char *choice)
{
    return value && strcasecmp(value, choice) == 0;
}

static void read_encoding(struct otlp_config *config, const struct otlp_options *options)
{
    struct variable protocol = SETTING("PROTOCOL"), compression = SETTING("COMPRESSION");
    if (protocol.value && !is(protocol.value, "http/protobuf"))
        ignore(options, protocol.name,
               "only http/protobuf, so use the receiver's HTTP port (4318)");
    config->gzip = is(compression.value, "gzip");
    if (compression.value && !config->gzip && !is(compression.value, "none"))
        ignore(options, compression.name, "gzip or none");
}

/* Whether OTEL_METRICS_EXPORTER names otlp, or else nothing that is known. */
static bool is_among_exporters(const struct otlp_options *options)
{
    struct arena scratch = {0};
    struct variable list = variable("OTEL_METRICS_EXPORTER");
    bool has_otlp = false, has_other = false;
    for (char *rest = arena_strdup(&scratch, list.value); rest;) {
        const char *name = trim(strsep(&rest, ","));
        if (is(name, "otlp"))
            has_otlp = true;
        else if (is(name, "none") || is(name, "prometheus"))
            has_other = true;
        else
            ignore(options, list.name, "otlp, prometheus or none");
    }
    arena_release(&scratch);
    return has_otlp || !has_other;
}

enum otlp_setting otlp_setting(const struct otlp_options *options)
{
    struct variable disabled = variable("OTEL_SDK_DISABLED");
    if (!options->url && !SETTING("ENDPOINT").value)
        return OTLP_NO_ENDPOINT;
    if (disabled.value && !is(disabled.value, "true") && !is(disabled.value, "false"))
        ignore(options, disabled.name, "true or false");
    return !is(disabled.value, "true") && is_among_exporters(options) ? OTLP_WANTED
                                                                      : OTLP_TURNED_OFF;
}

static void choose_url(struct otlp_config *config, const char *option)
{
    struct variable url = option ? (struct variable){"--otlp", option} : SETTING("ENDPOINT");
    config->url = url.value ?: "";
    config->url_origin = url.name;
    if (option)
        config->path = OTLP_PATH_IF_NONE;
    else if (text_equal(url.name, PREFIX "ENDPOINT"))
        config->path = OTLP_PATH_APPEND;
    else
        config->path = OTLP_PATH_AS_GIVEN;
}

int otlp_config_read(struct otlp_config *config, const struct otlp_options *options,
                     struct error *error)
{
    uint64_t interval_ms = DEFAULT_INTERVAL_MS;
    config->timeout_ms = DEFAULT_TIMEOUT_MS;
    choose_url(config, options->url);
    read_encoding(config, options);
    if (read_resource(config, error) < 0 ||
        read_pairs(&config->arena, SETTING("HEADERS"), &config->headers, error) < 0 ||
        read_milliseconds(SETTING("TIMEOUT"), 0, &config->timeout_ms, error) < 0 ||
        read_milliseconds(variable("OTEL_METRIC_EXPORT_INTERVAL"), 1, &interval_ms, error) < 0 ||
        read_path(SETTING("CERTIFICATE"), &config->authorities, error) < 0 ||
        read_path(SETTING("CLIENT_CERTIFICATE"), &config->client_certificate, error) < 0 ||
        read_path(SETTING("CLIENT_KEY"), &config->client_key, error) < 0) {
        error->code = EINVAL;
        return -1;
    }
    config->interval_ns = options->interval_ns ?: interval_ms * NS_PER_MS;
    return 0;
}
