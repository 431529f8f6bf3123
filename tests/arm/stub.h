/* A program under qemu-user, and the packets of GDB's remote protocol that control it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

struct stub {
	pid_t pid;
	int socket;
	struct buffer reply;
};

/* Runs QEMU's command line, with the options for its stub added, up to the first instruction. */
bool stub_start(struct stub *stub, char *const *command, struct error *error);
void stub_fini(struct stub *stub);

/* Sends a packet. The answer lasts until the next one, and is "" once QEMU has gone. */
const char *stub_ask(struct stub *stub, const char *format, ...) PRINTF_LIKE(2, 3);
