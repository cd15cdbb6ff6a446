#include "serve/otlp_client.h"

#include <sys/param.h>

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/gzip.h"
#include "base/text.h"
#include "base/units.h"

#define METRICS_PATH "/v1/metrics"
#define MAX_RESPONSE ((size_t)64 << 10)
#define MAX_RETRY_AFTER_S 3600

/* clang-format off */
#define CURL_FUNCTIONS(X) \
    X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) \
    X(easy_strerror) X(easy_cleanup) X(slist_append) X(slist_free_all) \
    X(url) X(url_set) X(url_get) X(url_cleanup) \
    X(free)
/* clang-format on */

struct libcurl {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name */
#define DECLARE(name) __typeof__(curl_##name) *name;
    CURL_FUNCTIONS(DECLARE)
};

struct otlp_client {
    struct arena arena;
    const struct otlp_config *config;
    struct libcurl curl;
    CURL *handle;
    CURLU *url;
    struct curl_slist *headers;
    const char *receiver; /* the scheme, host and port, which hold no credentials */
    bool (*give_up)(void *context);
    void *context;
    size_t response_size;
    char response[MAX_RESPONSE];
};

/* Linking libcurl would load some thirty libraries at the start of every other command too. */
static int load_libcurl(struct libcurl *curl, struct error *error)
{
    void *library = dlopen("libcurl-gnutls.so.4", RTLD_NOW);
    if (!library)
        library = dlopen("libcurl.so.4", RTLD_NOW);
    bool whole = library != NULL;
#define RESOLVE(name) whole = whole && (curl->name = dlsym(library, "curl_" #name)) != NULL;
    CURL_FUNCTIONS(RESOLVE)
    if (whole)
        return 0;
    error_set(error, 0, "cannot load libcurl, which OTLP needs: %s", dlerror());
    return advise(error, "install libcurl 7.66 or later (on Debian: apt install libcurl3-gnutls)");
}

/* Empty if the URL lacks it. */
static char *url_part(struct otlp_client *client, CURLUPart part)
{
    char *text = NULL;
    client->curl.url_get(client->url, part, &text, CURLU_DEFAULT_PORT);
    char *copy = arena_strdup(&client->arena, text ?: "");
    client->curl.free(text);
    return copy;
}

static const char *full_path(struct otlp_client *client)
{
    char *path = url_part(client, CURLUPART_PATH);
    enum otlp_path rule = client->config->path;
    if (rule == OTLP_PATH_AS_GIVEN || (rule == OTLP_PATH_IF_NONE && strlen(path) > 1))
        return path;
    if (text_ends(path, "/"))
        path[strlen(path) - 1] = '\0';
    return arena_printf(&client->arena, "%s" METRICS_PATH, path);
}

static int parse_url(struct otlp_client *client, struct error *error)
{
    const struct libcurl *curl = &client->curl;
    const char *given = client->config->url;
    bool is_http = strncasecmp(given, "http://", strlen("http://")) == 0 ||
                   strncasecmp(given, "https://", strlen("https://")) == 0;
    client->url = curl->url();
    if (!is_http || curl->url_set(client->url, CURLUPART_URL, given, 0) != CURLUE_OK ||
        curl->url_set(client->url, CURLUPART_PATH, full_path(client), 0) != CURLUE_OK) {
        error_set(error, 0, "%s takes an http or https URL, such as http://localhost:4318",
                  client->config->url_origin);
        error->code = EINVAL;
        return -1;
    }
    client->receiver =
        arena_printf(&client->arena, "%s://%s:%s", url_part(client, CURLUPART_SCHEME),
                     url_part(client, CURLUPART_HOST), url_part(client, CURLUPART_PORT));
    return 0;
}

static void add_header(struct otlp_client *client, const char *line)
{
    client->headers = client->curl.slist_append(client->headers, line);
    if (!client->headers)
        abort();
}

static void add_headers(struct otlp_client *client)
{
    add_header(client, "Content-Type: application/x-protobuf");
    /* To libcurl, "Name:" means no such header, and "Name;" an empty one. */
    add_header(client, "Expect:");
    if (client->config->gzip)
        add_header(client, "Content-Encoding: gzip");
    vec_each(header, &client->config->headers)
        add_header(client, arena_printf(&client->arena, "%s%s%s", header->name,
                                        *header->value ? ": " : ";", header->value));
}

static size_t on_response(const char *bytes, size_t size, size_t count, void *context)
{
    struct otlp_client *client = context;
    if (size * count > MAX_RESPONSE - client->response_size)
        return 0;
    memcpy(client->response + client->response_size, bytes, size * count);
    client->response_size += size * count;
    return size * count;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    struct otlp_client *client = context;
    return client->give_up(client->context);
}

#define SET(option, value) \
    (client->curl.easy_setopt(client->handle, CURLOPT_##option, value) == CURLE_OK)

static bool set_certificates(struct otlp_client *client)
{
    const struct otlp_config *config = client->config;
    if (config->authorities) {
        if (!SET(CAINFO, config->authorities))
            return false;
        /* The file replaces the system's folder, which not every TLS library has. */
        (void)SET(CAPATH, NULL);
    }
    return (!config->client_certificate || SET(SSLCERT, config->client_certificate)) &&
           (!config->client_key || SET(SSLKEY, config->client_key));
}

/* Redirects stay off, as they are by default: they would take the headers to another host. */
static int prepare(struct otlp_client *client, struct error *error)
{
    add_headers(client);
    client->handle = client->curl.easy_init();
    if (client->handle && SET(CURLU, client->url) && SET(HTTPHEADER, client->headers) &&
        SET(USERAGENT, "gctrace/" GCTRACE_VERSION) && SET(NOSIGNAL, 1L) &&
        SET(TIMEOUT_MS, (long)client->config->timeout_ms) && SET(WRITEFUNCTION, on_response) &&
        SET(WRITEDATA, client) && SET(XFERINFOFUNCTION, on_progress) && SET(XFERINFODATA, client) &&
        SET(NOPROGRESS, 0L) && set_certificates(client))
        return 0;
    error_set(error, 0, "libcurl refuses the settings for OTLP");
    return advise(error, "install libcurl 7.66 or later, built with HTTP and TLS");
}

struct otlp_client *otlp_client_open(const struct otlp_config *config,
                                     bool (*give_up)(void *context), void *context,
                                     struct error *error)
{
    struct libcurl curl = {0};
    if (load_libcurl(&curl, error) < 0)
        return NULL;
    struct otlp_client *client = arena_new_owner(struct otlp_client, .config = config, .curl = curl,
                                                 .give_up = give_up, .context = context);
    if (parse_url(client, error) == 0 && prepare(client, error) == 0)
        return client;
    otlp_client_free(client);
    return NULL;
}

void otlp_client_free(struct otlp_client *client)
{
    if (!client)
        return;
    client->curl.easy_cleanup(client->handle);
    client->curl.slist_free_all(client->headers);
    client->curl.url_cleanup(client->url);
    arena_release(&client->arena);
}

static CURLcode post(struct otlp_client *client, const char *bytes, size_t size)
{
    char *packed = NULL;
    if (client->config->gzip) {
        size_t packed_size = 0;
        FILE *out = open_memstream(&packed, &packed_size);
        if (!out)
            abort();
        gzip_write(out, bytes, size);
        if (fclose(out) != 0)
            abort();
        bytes = packed;
        size = packed_size;
    }
    client->response_size = 0;
    CURLcode code = SET(POSTFIELDSIZE_LARGE, (curl_off_t)size) && SET(POSTFIELDS, bytes)
                        ? client->curl.easy_perform(client->handle)
                        : CURLE_FAILED_INIT;
    free(packed);
    return code;
}

static bool is_connection_failure(CURLcode code)
{
    static const CURLcode codes[] = {CURLE_COULDNT_RESOLVE_PROXY,
                                     CURLE_COULDNT_RESOLVE_HOST,
                                     CURLE_COULDNT_CONNECT,
                                     CURLE_SSL_CONNECT_ERROR,
                                     CURLE_OPERATION_TIMEDOUT,
                                     CURLE_SEND_ERROR,
                                     CURLE_RECV_ERROR,
                                     CURLE_GOT_NOTHING,
                                     CURLE_HTTP2,
                                     CURLE_HTTP2_STREAM};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i] == code)
            return true;
    return false;
}

/* libcurl's detailed message is not used: it can quote a URL, credentials included. */
static void judge_transport_error(struct otlp_client *client, CURLcode code, long status,
                                  struct otlp_answer *answer)
{
    /* An answer that broke off after its status may have been a partial success. */
    answer->result = status < 200 && is_connection_failure(code) ? EXPORT_RETRIED : EXPORT_DROPPED;
    error_set(&answer->error, 0, "%s",
              code == CURLE_WRITE_ERROR ? "its answer is too long"
                                        : client->curl.easy_strerror(code));
    error_advise(&answer->error, code == CURLE_PEER_FAILED_VERIFICATION
                                     ? "name its authority in OTEL_EXPORTER_OTLP_CERTIFICATE"
                                     : "check that an OTLP/HTTP receiver listens there");
}

static void judge_refusal(struct otlp_client *client, long status, struct otlp_answer *answer)
{
    error_set(&answer->error, 0, "it answered HTTP %ld", status);
    if (status == 429 || status == 502 || status == 503 || status == 504) {
        curl_off_t seconds = 0;
        client->curl.easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &seconds);
        answer->result = EXPORT_RETRIED;
        answer->retry_after_ns = (uint64_t)MIN(MAX(seconds, 0), MAX_RETRY_AFTER_S) * NS_PER_S;
        error_advise(&answer->error, "gctrace keeps trying; the numbers are cumulative");
    } else if (status == 401 || status == 403) {
        error_advise(&answer->error, "check the credentials in OTEL_EXPORTER_OTLP_HEADERS");
    } else {
        error_advise(&answer->error, "check the URL's path and the receiver's log");
    }
}

static void judge_success(struct otlp_client *client, struct otlp_answer *answer)
{
    struct arena arena = {0};
    struct otlp_rejection rejection =
        otlp_read_response(&arena, client->response, client->response_size);
    if (rejection.points > 0)
        error_set(&answer->error, 0, "it rejected %" PRId64 " data points: %s", rejection.points,
                  *rejection.reason ? rejection.reason : "no reason given");
    else
        answer->result = EXPORT_ACCEPTED;
    arena_release(&arena);
}

struct otlp_answer otlp_client_send(struct otlp_client *client, const char *bytes, size_t size)
{
    struct otlp_answer answer = {.result = EXPORT_DROPPED};
    CURLcode code = post(client, bytes, size);
    long status = 0;
    client->curl.easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 300)
        judge_refusal(client, status, &answer);
    else if (code != CURLE_OK)
        judge_transport_error(client, code, status, &answer);
    else
        judge_success(client, &answer);
    error_prefix(&answer.error, "cannot export to %s", client->receiver);
    return answer;
}
