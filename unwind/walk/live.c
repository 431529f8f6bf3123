#include "unwind/walk/live.h"

#include "base/macros.h"

#include <errno.h>
#include <sys/uio.h>

enum {
	TOUCH_PAGE_LIMIT = 17, /* what the largest dump can span */
};

/* Not through /proc/PID/mem, which would also read the guard pages that end a stack. */
size_t live_read_pieces(uint32_t tid, const struct iovec *pieces, size_t count, void *into,
			size_t size)
{
	const struct iovec local = { into, size };
	const ssize_t got = process_vm_readv((pid_t)tid, &local, 1, pieces, count, 0);

	return got < 0 ? 0 : (size_t)got;
}

size_t live_read(uint32_t tid, uint64_t address, void *into, size_t size)
{
	const struct iovec remote = { (void *)(uintptr_t)address, size };

	return address == (uintptr_t)address ? live_read_pieces(tid, &remote, 1, into, size) : 0;
}

bool live_is_forbidden(uint32_t tid, uint64_t address)
{
	uint8_t byte;

	errno = 0;
	return !live_read(tid, address, &byte, sizeof byte) && errno == EPERM;
}

void live_touch(uint32_t tid, uint64_t address, size_t size)
{
	struct iovec pieces[TOUCH_PAGE_LIMIT];
	uint8_t bytes[TOUCH_PAGE_LIMIT];
	const size_t count = MIN(size / SMALLEST_PAGE + 1, TOUCH_PAGE_LIMIT);

	for (size_t i = 0; i < count; i++)
		pieces[i] = (struct iovec){ (void *)(uintptr_t)(address + i * SMALLEST_PAGE), 1 };
	live_read_pieces(tid, pieces, count, bytes, count);
}
