#include "top/screen.h"

#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"
#include "base/thread.h"

#define ESCAPE 27
#define ESCAPE_WAIT_MS 25

/* A terminal that keeps up takes a frame sooner than this. */
#define FRAME_WAIT_NS (20 * NS_PER_MS)

/*
 * A terminal can stop reading, as after Ctrl-S or over a dead connection. So ncurses writes on a
 * thread, and nothing else calls it until that thread has been joined.
 */
static pthread_t painter;
static bool is_painting;
static struct termios shell_modes;

static bool await_painter(uint64_t ns)
{
    is_painting = is_painting && !thread_join_by(painter, monotonic_ns() + ns);
    return !is_painting;
}

static void paint(void *(*run)(void *))
{
    is_painting = thread_start(&painter, run, NULL) == 0;
    if (!is_painting)
        run(NULL);
    await_painter(FRAME_WAIT_NS);
}

static void *send_frame(void *unused)
{
    refresh();
    return unused;
}

static void *restore_terminal(void *unused)
{
    endwin();
    return unused;
}

bool screen_is_ready(void)
{
    return await_painter(0);
}

static bool await_terminal(void)
{
    while (!await_painter(STOP_POLL_MS * NS_PER_MS))
        if (stop_is_overdue(STOP_DELIVERY_NS))
            return false;
    return true;
}

int screen_open(struct error *error)
{
    setlocale(LC_CTYPE, "");
    tcgetattr(STDOUT_FILENO, &shell_modes);
    if (!newterm(NULL, stdout, stdin)) {
        error_set(error, 0, "cannot draw on the terminal \"%s\"", getenv("TERM") ?: "");
        return advise(error, "set TERM to one that is known here, such as xterm; or print one "
                             "table with gctrace top -f table");
    }
    /* SIGQUIT would end gctrace without restoring the terminal's modes. */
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
    if (await_terminal())
        paint(restore_terminal);
    /* The shell needs its modes back even if the terminal takes no output. */
    if (!await_terminal())
        tcsetattr(STDOUT_FILENO, TCSANOW, &shell_modes);
}

int screen_key(void)
{
    int key = screen_is_ready() ? getch() : ERR;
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
    paint(send_frame);
}
