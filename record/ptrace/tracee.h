/* One thread under ptrace: taking hold of it, and reading its registers and stack. */
#pragma once

#include "base/error.h"
#include "libsample/event.h"

#include <sys/ptrace.h>

/* Attaches without stopping it or sending a signal. Returns 0 or an errno value. */
int tracee_seize(uint32_t tid, unsigned options);

/* The cause and remedy of tracee_seize()'s failure. Returns false. */
bool tracee_explain_refusal(uint32_t tid, int code, struct error *error);

/* Whether this process may trace its own children. */
bool tracee_try_on_child(struct error *error);

/* A request whose only argument is a signal number. */
bool tracee_request(int request, uint32_t tid, int signal);

/* Of a stopped thread: sets `arch` and `registers`. */
bool tracee_read_registers(uint32_t tid, struct user_state *state);

/* Copies up to `size` bytes from the stack pointer in `state`. The thread need not be traced. */
void tracee_read_stack(uint32_t tid, struct user_state *state, uint32_t size, struct buffer *dump);

/*
 * A few calls, epoll_wait among them, fail with EINTR after any stop. Where the architecture
 * allows it, this makes the stopped thread try again unless a signal handler runs.
 */
void tracee_hide_interruption(uint32_t tid);
