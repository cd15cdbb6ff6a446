/* The terminal, through ncurses. There is one, so these share it. */
#pragma once

#include "base/error.h"

/* Any other key is its character. */
enum key {
    PRESSED_NOTHING = -1,
    PRESSED_ENTER = 256,
    PRESSED_BACK,
    PRESSED_UP,
    PRESSED_DOWN,
    PRESSED_PAGE_UP,
    PRESSED_PAGE_DOWN,
    PRESSED_OTHER, /* also when the window has been resized */
};

struct screen_size {
    size_t rows, columns;
};

int screen_open(struct error *error);
/* Leaves the terminal as it was found. */
void screen_close(void);
/* Does not wait. */
int screen_key(void);

struct screen_size screen_size(void);
/* False while the terminal has not taken the last frame. Nothing may be drawn until it has. */
bool screen_is_ready(void);
void screen_erase(void);
/* Takes printable text, and cuts it to fit. */
void screen_put(size_t row, const char *text, bool is_marked);
void screen_show(void);
