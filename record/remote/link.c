#include "record/remote/link.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
	READ_SIZE = 64 * 1024
};

const int forwarded_signals[FORWARDED_SIGNAL_COUNT] = { SIGINT, SIGQUIT, SIGPIPE, SIGTERM,
							SIGHUP, SIGUSR1, SIGUSR2 };

void link_init(struct link *link, int in, int out)
{
	*link = (struct link){ .in = in, .out = out };
	fcntl(in, F_SETFL, O_NONBLOCK);
	fcntl(out, F_SETFL, O_NONBLOCK);
}

void link_fini(struct link *link)
{
	file_closep(&link->in);
	file_closep(&link->out);
	buffer_fini(&link->incoming);
	buffer_fini(&link->outgoing);
}

void link_close_output(struct link *link)
{
	file_closep(&link->out);
	link->out = -1;
}

void link_send(struct link *link, enum message_kind kind, const void *body, size_t size)
{
	const uint32_t stored_size = htole32((uint32_t)size);

	buffer_append_byte(&link->outgoing, (uint8_t)kind);
	buffer_append(&link->outgoing, &stored_size, sizeof stored_size);
	buffer_append(&link->outgoing, body, size);
}

bool link_take(struct link *link, struct message *message)
{
	struct cursor ahead = link_ahead(link);

	message->kind = (enum message_kind)cursor_u8(&ahead);

	const uint32_t size = cursor_u32(&ahead);

	link->is_garbled |= !ahead.failed && size > MESSAGE_SIZE_LIMIT;
	message->body = cursor_take(&ahead, size);
	if (ahead.failed || link->is_garbled)
		return false;
	link->taken = link->incoming.size - cursor_left(&ahead);
	return true;
}

void link_watch(const struct link *link, struct pollfd fds[2])
{
	fds[0] = (struct pollfd){ link->is_closed ? -1 : link->in, POLLIN };
	fds[1] = (struct pollfd){ link_backlog(link) ? link->out : -1, POLLOUT };
}

static void drop_front(struct buffer *buffer, size_t *count)
{
	buffer->size -= *count;
	if (*count)
		memmove(buffer->bytes, buffer->bytes + *count, buffer->size);
	*count = 0;
}

static void receive(struct link *link)
{
	drop_front(&link->incoming, &link->taken);

	const ssize_t size = read(link->in, buffer_reserve(&link->incoming, READ_SIZE), READ_SIZE);

	link->incoming.size += (size_t)MAX(size, 0);
	link->is_closed = !size || (size < 0 && errno != EAGAIN);
}

/* If the other end has gone, reading tells. */
static void transmit(struct link *link)
{
	const ssize_t size =
		write(link->out, link->outgoing.bytes + link->sent, link_backlog(link));

	link->sent += size < 0 && errno != EAGAIN ? link_backlog(link) : (size_t)MAX(size, 0);
	if (link->sent >= link_backlog(link))
		drop_front(&link->outgoing, &link->sent);
}

void link_exchange(struct link *link, const struct pollfd fds[2])
{
	if (fds[0].revents)
		receive(link);
	if (fds[1].revents)
		transmit(link);
}
