/*
 * A child process that parses what cannot be trusted. It has no privileges and can open nothing: it
 * is sent requests and descriptors, and sends back bytes, which the caller must check.
 *
 * A file can take over the child that parses it, and then forge its later answers. So do not use
 * one child for files whose owners should not be able to speak for each other.
 */
#pragma once

#include "base/error.h"
#include "sandbox/service.h"

struct sandbox;

/* The first request starts the child. After any failure, the next request starts a new one. */
struct sandbox *sandbox_new(const struct sandbox_service *service, struct error *error);
void sandbox_free(struct sandbox *sandbox);
/* Ends the child, if there is one, with all that it remembers and any request under way. */
void sandbox_stop(struct sandbox *sandbox);
/* 0 while there is no child. */
int sandbox_pid(const struct sandbox *sandbox);

/*
 * Begins a request; there is one at a time. Empties the message, and copies the descriptor unless
 * it is -1. The search, or NULL, says which debug files the child may have, and must last until the
 * answer. Fails only if no child can be started.
 */
int sandbox_send(struct sandbox *sandbox, struct message *request, int fd,
                 const struct debug_search *search, struct error *error);
/* For loop_add(): readable when sandbox_poll() has work. It is the same for every child. */
int sandbox_fd(const struct sandbox *sandbox);
/*
 * Returns 1 and fills the empty message, or 0 if there is no answer yet, or -1 if the child has
 * failed and is gone. The error then says how, as in "the parser crashed (SIGSEGV)". Its code is 0
 * if what the child was given may be to blame, and trying that again is then of no use.
 */
int sandbox_poll(struct sandbox *sandbox, struct message *answer, struct error *error);
/* Whether the child was handed a debug file during the latest request. */
bool sandbox_gave_debug_file(const struct sandbox *sandbox);
/* Waits until sandbox_poll() has something to do, but for at most STOP_POLL_MS. */
void sandbox_wait(const struct sandbox *sandbox);

/* Sends, and waits for the answer unless gctrace must end. Returns 0 or -1. */
int sandbox_call(struct sandbox *sandbox, struct message *request, int fd,
                 const struct debug_search *search, struct message *answer, struct error *error);
