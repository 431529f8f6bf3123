/*
 * A worker with a share of the CPUs of its own, for a cgrec that cannot leave its session. It is
 * another process, since only that can start a session, but it lives in our memory like a thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct outpost;

/*
 * At each interval, calls `work` until it returns false. That must start no thread. If the worker
 * is killed during `work`, this process exits.
 */
struct outpost *outpost_new(bool (*work)(void *context), void *context, uint64_t interval_ns);
void outpost_free(struct outpost *outpost);
