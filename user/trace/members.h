/* The processes that a session follows, and how it comes by more. */
#pragma once

#include "trace/subject.h"

struct member {
    struct subject subject;
    struct members *members;
    struct watch exit;
    bool named; /* by pid, or descended from one that was: it stays selected whatever it runs */
    char *complaint; /* the latest */
};

struct members {
    struct arena arena;
    struct loop *loop;
    struct tracer *tracer;
    VEC(struct member *) all;
    int own_child; /* the command that was launched; its pid is not reused until gctrace ends */
    bool closed;   /* to newcomers, because the session has stopped */
};

/* Takes the process over. It is watched, but not probed yet. */
struct member *members_add(struct members *members, struct process process, enum patience patience,
                           bool named, struct error *error);
/* NULL if no member that still runs has this pid. */
struct member *members_find(const struct members *members, int pid);
/* Takes a struct member, also as a callback of the loop. */
void member_drop(void *context);
/* Reports that it cannot be probed. */
void member_complain(struct member *member, const struct error *error);

/* Whether the session's selectors want the process. */
bool members_select(const struct members *members, const struct process *process);
/* Adds a process that turned up, if it is a followed member's child or the selectors want it. */
struct member *members_adopt(struct members *members, int pid, const struct member *parent,
                             bool just_forked);
void members_adopt_children(struct members *members, const struct member *parent);
/* The one that has waited longest for a file to be planned, or NULL. */
struct member *members_longest_waiting(const struct members *members);
/* Lets those go on that were waiting for the modules' inquiry, if that is over. */
void members_resume(struct members *members);
/* Adopts every running process that the selectors want. */
void members_scan(struct members *members);
