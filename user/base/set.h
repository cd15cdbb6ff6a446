/* An ordered set of pointers to things that live elsewhere, such as in an arena. */
#pragma once

/* Set the comparison, and zero the rest. */
struct set {
    int (*compare)(const void *, const void *);
    void *root;
};

/* The member that equals the item, or NULL. */
void *set_find(const struct set *set, const void *item);
/* The same, but adds the item and returns it if there is none. */
void *set_add(struct set *set, const void *item);
void set_release(struct set *set);
