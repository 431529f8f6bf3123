/* The memory of a process, which repeats through the address space: every pointer leads somewhere.
 */
#pragma once

#include "base/cursor.h"
#include "runtime/snapshot.h"

static struct cursor memory;

static size_t fetch(uint32_t tid, const struct iovec *pieces, size_t count, void *into, size_t size)
{
	uint8_t *at = into;

	(void)tid;
	for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
		for (size_t done = 0, part; done < piece->iov_len; done += part, at += part) {
			const size_t offset =
				((uintptr_t)piece->iov_base + done) % cursor_left(&memory);

			part = MIN(piece->iov_len - done, cursor_left(&memory) - offset);
			memcpy(at, memory.at + offset, part);
		}
	}
	return size;
}
