/*
 * The messages between cgrec --remote and its agent on the board, over ssh's input and output.
 * Each is a byte for its kind, a little-endian u32 for its size, and that many bytes.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#include <config.h>
#include <poll.h>
#include <signal.h>

#define AGENT_OPTION "--remote-agent"
/* The two ends must be of one version. */
#define AGENT_GREETING "cgrec " PACKAGE_VERSION

enum message_kind {
	/* To the agent. */
	MESSAGE_LIBRARY = 1, /* a name, NUL, and bytes to add to that file beside the agent */
	MESSAGE_WORD,	     /* of the command line */
	MESSAGE_START,
	MESSAGE_INPUT,	/* for the command, answered by TAKEN; empty at the end */
	MESSAGE_SIGNAL, /* an index in forwarded_signals[] */
	MESSAGE_WANT,	/* a file's stamp or 0 as a varint, and its path; answered by FILE */

	/* From it. */
	MESSAGE_GREETING,
	MESSAGE_ALIVE,
	MESSAGE_RESULT, /* of what -o would get */
	MESSAGE_STDOUT,
	MESSAGE_STDERR,
	MESSAGE_TAKEN,
	MESSAGE_FILE,	/* the next bytes of it; empty at its end, or if it cannot be read */
	MESSAGE_STATUS, /* one byte: how cgrec ended */
};

enum {
	MESSAGE_BLOCK_SIZE = 32 * 1024,
	MESSAGE_SIZE_LIMIT = 256 * 1024, /* above the kernel's limit on a word */
	FORWARDED_SIGNAL_COUNT = 7,
};

/* Their numbers differ between architectures. */
extern const int forwarded_signals[FORWARDED_SIGNAL_COUNT];

struct message {
	enum message_kind kind;
	struct cursor body; /* valid until link_exchange() */
};

/* It never blocks: what is sent waits in `outgoing` until the other end takes it. */
struct link {
	int in;
	int out;
	struct buffer incoming;
	size_t taken;
	struct buffer outgoing;
	size_t sent;
	bool is_closed;	 /* nothing more will come */
	bool is_garbled; /* what came is no message */
};

/* Takes over the descriptors. */
void link_init(struct link *link, int in, int out);
void link_fini(struct link *link);

/* The other end then reads an end of file. */
void link_close_output(struct link *link);

void link_send(struct link *link, enum message_kind kind, const void *body, size_t size);
bool link_take(struct link *link, struct message *message);

/* What to poll for, and what to do after that. */
void link_watch(const struct link *link, struct pollfd fds[2]);
void link_exchange(struct link *link, const struct pollfd fds[2]);

static inline size_t link_backlog(const struct link *link)
{
	return link->outgoing.size - link->sent;
}

/* What has come and is not yet taken. */
static inline struct cursor link_ahead(const struct link *link)
{
	struct cursor ahead = cursor_over(link->incoming.bytes, link->incoming.size);

	cursor_skip(&ahead, link->taken);
	return ahead;
}
