#include "report/html/markup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char style_sheet[] =
    ":root{color-scheme:light dark;--page:#fff;--card:#f5f6f8;--ink:#1b2028;--dim:#626b78;"
    "--line:#dfe3e8;--warn:#9a5b00;--bad:#c9302c;--good:#17803d}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#14171c;--card:#1e232b;--ink:#e4e8ee;"
    "--dim:#98a2b0;--line:#323945;--warn:#f0b354;--bad:#ff7b72;--good:#56d364}}\n"
    "body{background:var(--page);color:var(--ink);font:14px/1.45 system-ui,sans-serif;"
    "max-width:1000px;margin:0 auto;padding:20px 24px;overflow-wrap:anywhere}\n"
    "h1{font-size:21px;margin:0}h2{font-size:15px;margin:26px 0 6px}p{margin:4px 0}\n"
    "section+section{border-top:2px solid var(--line);margin-top:32px;padding-top:24px}\n"
    "section+details{margin-top:24px}details>section{margin:12px 0 32px}a{color:inherit}\n"
    "footer{margin-top:28px}footer,small,.note,.dim{color:var(--dim)}\n"
    "footer,small,.note,.legend,.warning{font-size:12px}\n"
    ".warning,.tag{color:var(--warn)}.tag{font-size:11px;font-weight:400;margin-left:6px}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:10px;margin:14px 0}\n"
    ".figures div{flex:1 1 130px;background:var(--card);border-radius:8px;padding:10px 14px}\n"
    ".figures b{display:block;font-size:22px}.figures small{display:block}\n"
    ".finding{background:var(--card);border-left:4px solid var(--line);padding:8px 12px;margin:8px "
    "0}"
    ".severe{border-color:var(--warn)}\n"
    ".pair{display:flex;flex-wrap:wrap;gap:0 24px}.pair>div{flex:1 1 380px;max-width:488px}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:13px}\n"
    "th,td{padding:3px 8px;text-align:right;white-space:nowrap;"
    "font-variant-numeric:tabular-nums}\n"
    "th{color:var(--dim);font-size:12px;font-weight:400;border-bottom:1px solid var(--line)}\n"
    "tbody tr:hover{background:var(--card)}.text{text-align:left}\n"
    ".wrap{white-space:normal;min-width:180px}.indent{white-space:pre}\n"
    ".root td{font-weight:600;border-top:1px solid var(--line)}\n"
    "svg{display:block;fill:currentColor}.chart{width:100%}\n"
    "svg text{font-size:11px;fill:var(--dim)}.grid{stroke:var(--line);fill:none}\n"
    ".dots,.curve{stroke:currentColor;fill:none;stroke-linecap:round;stroke-linejoin:round}\n"
    ".dots{stroke-width:4;opacity:.7}.curve{stroke-width:2}.shade{opacity:.14}\n"
    ".spot{opacity:0}.spot:hover{opacity:1}.zero{stroke:var(--dim)}\n"
    ".flame rect{opacity:.45}.flame g:hover rect{opacity:.8}\n"
    ".flame text{fill:var(--ink);font-family:monospace}\n"
    ".legend span{display:inline-block;margin-right:14px}\n"
    ".legend i{display:inline-block;width:9px;height:9px;border-radius:2px;margin-right:5px;"
    "background:currentColor}\n"
    ".c0{color:#3b7dd8}.c1{color:#e8862d}.c2{color:#2ca58d}.c3{color:#d9534f}.c4{color:#9467d6}"
    ".c5{color:#c4a716}.c6{color:#d96bb0}.c7{color:#4db8dc}.rest{color:#98a2b0}\n"
    ".bad{color:var(--bad)}.good{color:var(--good)}\n";

static void write_escaped(struct html *html, const char *text)
{
    char *printable = text_printable(html->arena, text);
    for (const char *at = printable; *at; at++) {
        if (strchr("&<>\"'", *at))
            fprintf(html->out, "&#%d;", *at);
        else
            fputc(*at, html->out);
    }
    arena_drop(html->arena, printable);
}

void html_put(struct html *html, const char *markup, ...)
{
    va_list args;
    va_start(args, markup);
    for (const char *at = markup; *at; at++) {
        if (*at != '%' || *++at == '%') {
            fputc(*at, html->out);
        } else if (*at == 's') {
            write_escaped(html, va_arg(args, const char *));
        } else if (*at == 'd') {
            fprintf(html->out, "%d", va_arg(args, int));
        } else if (text_starts(at, ".1f")) {
            fprintf(html->out, "%.1f", va_arg(args, double));
            at += 2;
        } else {
            abort();
        }
    }
    va_end(args);
}

void html_begin(struct html *html, const char *title)
{
    /* Without an icon of its own, a page that is served makes the browser ask for one. */
    html_put(html,
             "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
             "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
             "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'\">\n"
             "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
             "<link rel=icon href='data:,'>\n<title>gctrace: %s</title>\n",
             title);
    fprintf(html->out, "<style>\n%s</style>\n</head>\n<body>\n", style_sheet);
}

void html_end(struct html *html)
{
    html_put(html, "<footer>Made by gctrace. Point at a chart for details.</footer>\n"
                   "</body>\n</html>\n");
}

void html_figure(struct html *html, const char *caption, const char *value, const char *detail)
{
    html_put(html, "<div><small>%s</small><b>%s</b><small>%s</small></div>\n", caption, value,
             detail);
}

void html_note(struct html *html, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    html_put(html, "<p class=note>%s</p>\n", arena_vprintf(html->arena, format, args));
    va_end(args);
}

void html_warning(struct html *html, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    html_put(html, "<p class=warning>%s</p>\n", arena_vprintf(html->arena, format, args));
    va_end(args);
}

void html_table_begin(struct html *html, const char *const *headings)
{
    html_put(html, "<div class=scroll><table><thead><tr>");
    for (; *headings; headings++) {
        if (**headings == '<')
            html_put(html, "<th class=text>%s", *headings + 1);
        else
            html_put(html, "<th>%s", *headings);
    }
    html_put(html, "<tbody>\n");
}

void html_table_end(struct html *html)
{
    html_put(html, "</table></div>\n");
}

double html_scaled(uint64_t part, uint64_t whole, int width)
{
    return whole ? fmin((double)part / (double)whole, 1) * width : 0;
}

const char *html_color(struct html *html, string_vec *names, const char *name)
{
    static const char *const classes[HTML_COLORS] = {"c0", "c1", "c2", "c3",
                                                     "c4", "c5", "c6", "c7"};
    size_t i = 0;
    while (i < names->len && !text_equal(names->at[i], name))
        i++;
    if (i == names->len && i <= HTML_COLORS)
        vec_push(html->arena, names, i < HTML_COLORS ? name : "others");
    return i < HTML_COLORS ? classes[i] : "rest";
}

void html_legend(struct html *html, string_vec *names)
{
    html_put(html, "<p class=legend>");
    for (size_t i = 0; i < names->len; i++)
        html_put(html, "<span><i class=%s></i>%s</span>", html_color(html, names, names->at[i]),
                 names->at[i]);
    html_put(html, "</p>\n");
}
