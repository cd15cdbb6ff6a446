#include "top/screen.h"

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

#include "base/text.h"

#define ESCAPE 27
#define ESCAPE_WAIT_MS 25

int screen_open(struct error *error)
{
    setlocale(LC_CTYPE, "");
    if (!newterm(NULL, stdout, stdin)) {
        error_set(error, 0, "cannot draw on the terminal \"%s\"", getenv("TERM") ?: "");
        return advise(error, "set TERM to one that is known here, such as xterm; or print one "
                             "table with gctrace top -f table");
    }
    /* It would end gctrace with the terminal as ncurses has set it. */
    signal(SIGQUIT, SIG_IGN);
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    return 0;
}

void screen_close(void)
{
    endwin();
}

int screen_key(void)
{
    int key = getch();
    switch (key) {
    case ERR:
        return PRESSED_NOTHING;
    case '\n':
    case KEY_ENTER:
    case KEY_RIGHT:
        return PRESSED_ENTER;
    case ESCAPE:
    case KEY_BACKSPACE:
    case KEY_LEFT:
        return PRESSED_BACK;
    case 'k':
    case KEY_UP:
        return PRESSED_UP;
    case 'j':
    case KEY_DOWN:
        return PRESSED_DOWN;
    case KEY_PPAGE:
        return PRESSED_PAGE_UP;
    case KEY_NPAGE:
        return PRESSED_PAGE_DOWN;
    default:
        return key < KEY_MIN ? key : PRESSED_OTHER;
    }
}

struct screen_size screen_size(void)
{
    return (struct screen_size){(size_t)LINES, (size_t)COLS};
}

void screen_erase(void)
{
    erase();
}

void screen_put(size_t row, const char *text, bool is_marked)
{
    struct arena scratch = {0};
    mvinsstr((int)row, 0,
             text_fit(&scratch, text, (size_t)COLS)); /* unlike addstr, it never wraps */
    mvchgat((int)row, 0, -1, is_marked ? A_REVERSE : A_NORMAL, 0, NULL);
    arena_release(&scratch);
}

void screen_show(void)
{
    refresh();
}
