/*
 * One pass over the text stops at each name and at each "://", and marks the bytes to hide:
 *
 *     app --db-password hunter2 -Dapi.token=abc postgres://u:pw@host/db?sslpassword=x&ssl=1
 *                       ^^^^^^^             ^^^              ^^                     ^
 *
 * Where it cannot tell, it hides too much: --full-command can show it, but nothing takes a leak
 * back.
 */
#include "base/secrets.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define MAX_NAME 128
#define MAX_USER_INFO 4096
/* A user name in a URL that is at least this long is taken for a token, as Git hosts accept. */
#define LEAST_TOKEN 24

/* A word of a name, as in DB_PASSWORD or apiKey, suggests a secret if it ends in one of these, */
static const char *const endings[] = {
    "password",      "passwd",     "passphrase", "secret",    "token",       "credential",
    "cookie",        "apikey",     "accesskey",  "secretkey", "privatekey",  "authkey",
    "masterkey",     "licensekey", "storepass",  "keypass",   "requirepass", "masterauth",
    "authorization", "dbpass",     NULL};
/* or is one of these, which end many harmless words; */
static const char *const whole_words[] = {"pass", "pwd",    "pw",  "psk",       "key",
                                          "auth", "creds",  "sig", "signature", "salt",
                                          "jwt",  "bearer", "pin", NULL};
/* unless the name begins or ends so that its value is something else. */
static const char *const harmless_first[] = {"no", "max", "min", "ask", "skip", NULL};
static const char *const harmless_last[] = {"file",  "path",    "dir", "stdin", "size", "length",
                                            "count", "timeout", "ttl", "type",  NULL};

struct scan {
    const char *text;
    size_t size;
    bool *hidden;
    /* The argument that is being read, unless it is itself a line for a shell. */
    bool is_one_word;
    size_t argument_start;
};

static bool is_listed(const char *const *list, const char *word, bool by_ending)
{
    for (; *list; list++)
        if (by_ending ? text_ends(word, *list) : text_equal(word, *list))
            return true;
    return false;
}

static bool is_secret_word(char *word)
{
    bool is_secret = is_listed(endings, word, true) || is_listed(whole_words, word, false);
    if (is_secret || !text_ends(word, "s"))
        return is_secret;
    word[strlen(word) - 1] = '\0';
    return is_listed(endings, word, true) || text_equal(word, "key");
}

static bool is_secret_name(const char *name, size_t length)
{
    const unsigned char *at = (const unsigned char *)name, *end = at + length;
    bool is_secret = false, is_first = true, is_harmless = false;
    while (at < end) {
        char word[MAX_NAME + 1] = "";
        size_t used = 0;
        while (at < end && isalpha(*at) && used < MAX_NAME &&
               !(used && isupper(*at) && islower(at[-1])))
            word[used++] = (char)tolower(*at++);
        at += !used;
        if (!used)
            continue;
        if (is_first && is_listed(harmless_first, word, false))
            return false;
        is_first = false;
        is_harmless = is_listed(harmless_last, word, false);
        is_secret |= is_secret_word(word);
    }
    return is_secret && !is_harmless;
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("_.-", byte));
}

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

static bool ends_word(char byte)
{
    return !byte || isspace((unsigned char)byte);
}

static size_t hide(const struct scan *scan, size_t start, size_t end)
{
    memset(scan->hidden + start, true, end - start);
    return end;
}

/* A value ends at one of `enders` that is neither quoted nor escaped, or with its argument. */
static size_t value_end(const struct scan *scan, size_t at, const char *enders)
{
    for (char quote = 0; scan->text[at] && (quote || !strchr(enders, scan->text[at])); at++) {
        if (scan->text[at] == '\\' && scan->text[at + 1])
            at++;
        else if (scan->text[at] == quote)
            quote = 0;
        else if (!quote && is_quote(scan->text[at]))
            quote = scan->text[at];
    }
    return at;
}

/* The bytes that end the value of the name at this offset, judged by the byte before the name. */
static const char *enders_after(const struct scan *scan, size_t name)
{
    int before = name > scan->argument_start ? (unsigned char)scan->text[name - 1] : 0;
    if (!before && scan->is_one_word)
        return "";
    if (before == '?' || before == '&')
        return "& \t\n\"'";
    if (is_quote((char)before))
        return before == '"' ? "\"" : "'";
    return before == ';' ? ";\"'" : " \t\n";
}

/* --password VALUE */
static size_t hide_next_word(const struct scan *scan, size_t at)
{
    bool is_next_argument = !scan->text[at];
    size_t start = at + (is_next_argument ? 1 : strspn(scan->text + at, " \t\n"));
    if (start >= scan->size || text_starts(scan->text + start, "--"))
        return at;
    size_t end = hide(scan, start, value_end(scan, start, is_next_argument ? "" : " \t\n"));
    return is_next_argument ? at : end;
}

/* Hides the value of the name at this offset if it is a secret. Returns where to scan next. */
static size_t read_name(const struct scan *scan, size_t name)
{
    const char *text = scan->text;
    size_t at = name;
    while (is_name_byte(text[at]))
        at++;
    if (!is_secret_name(text + name, at - name))
        return at;
    if (text[at] == '=')
        return hide(scan, at + 1, value_end(scan, at + 1, enders_after(scan, name)));
    if (text[name] == '-' && ends_word(text[at]))
        return hide_next_word(scan, at);
    /* "password": "x" in JSON, and Authorization: Bearer x in a header. */
    size_t colon = at + strspn(text + at, "\\\"'");
    if (text[colon] != ':' || (colon == at && text[colon + 1] != ' '))
        return at;
    size_t start = colon + 1 + strspn(text + colon + 1, " ");
    return hide(scan, start, value_end(scan, start, colon == at ? "\"'" : ",} \t\n"));
}

/* USER:PASSWORD@HOST. People leave @ and / in passwords unescaped, so it ends at the last @. */
static void read_user_info(const struct scan *scan, size_t start)
{
    const char *info = scan->text + start;
    size_t length = 0, user = 0;
    while (length < MAX_USER_INFO && !ends_word(info[length]))
        length++;
    const char *next_url = memmem(info, length, "://", strlen("://"));
    const char *sign = memrchr(info, '@', next_url ? (size_t)(next_url - info) : length);
    while (user < length && !strchr(":/?[", info[user]))
        user++;
    if (!sign)
        return;
    size_t end = (size_t)(sign - info);
    if (end < user && end >= LEAST_TOKEN)
        hide(scan, start, start + end);
    if (end < user || info[user] != ':')
        return;
    size_t digits = strspn(info + user + 1, "0123456789");
    bool is_port = digits && digits <= strlen("65535") && strchr("/?", info[user + 1 + digits]);
    if (!is_port)
        hide(scan, start + user + 1, start + end);
}

/* Go's MySQL driver takes USER:PASSWORD@tcp(HOST) with no scheme before it. */
static void read_data_source(const struct scan *scan, size_t sign)
{
    size_t start = sign;
    while (start && sign - start < MAX_USER_INFO && !ends_word(scan->text[start - 1]))
        start--;
    const char *colon = memchr(scan->text + start, ':', sign - start);
    if (colon && !text_starts(colon, "://"))
        hide(scan, (size_t)(colon + 1 - scan->text), sign);
}

static void read_argument(const struct scan *scan)
{
    for (size_t at = scan->argument_start; scan->text[at];) {
        if (text_starts(scan->text + at, "://"))
            read_user_info(scan, at + strlen("://"));
        if (text_starts(scan->text + at, "@tcp(") || text_starts(scan->text + at, "@unix("))
            read_data_source(scan, at);
        at = is_name_byte(scan->text[at]) ? read_name(scan, at) : at + 1;
    }
}

char *secrets_mask_arguments(struct arena *arena, const char *arguments, size_t size)
{
    struct arena scratch = {0};
    size = size < SECRETS_MAX_TEXT ? size : SECRETS_MAX_TEXT;
    while (size && !arguments[size - 1])
        size--;
    struct scan scan = {.text = arena_strndup(&scratch, arguments, size),
                        .size = size,
                        .hidden = arena_array(&scratch, bool, size + 1)};
    /* An argument can be a whole line: one after -c, or the first if the title has been set. */
    while (scan.argument_start < size) {
        const char *argument = scan.text + scan.argument_start;
        read_argument(&scan);
        scan.is_one_word =
            !(*argument == '-' && strlen(argument) <= strlen("-elc") && text_ends(argument, "c"));
        scan.argument_start += strlen(argument) + 1;
    }
    char *masked = arena_array(&scratch, char, size *strlen(SECRET_MASK) + 1);
    char *end = masked;
    for (size_t at = 0; at < size; at++) {
        if (!scan.hidden[at])
            *end++ = (char)(scan.text[at] ?: ' ');
        else if (!scan.hidden[at + 1])
            end = stpcpy(end, SECRET_MASK);
    }
    masked = arena_strdup(arena, masked);
    arena_release(&scratch);
    return masked;
}

char *secrets_mask(struct arena *arena, const char *text)
{
    return text ? secrets_mask_arguments(arena, text, strlen(text)) : NULL;
}
