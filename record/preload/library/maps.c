/* A process gives its own memory map before it loses code: at dlclose, exec and exit. */
#include "record/preload/library/library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>

static bool copy_file(struct writer *writer, long fd)
{
	for (size_t room; (room = writer_room(writer, POOL_BLOCK_SIZE));) {
		const long size = kernel_call(SYS_read, fd, writer->at, room);

		if (size <= 0)
			return size == 0;
		writer_advance(writer, (size_t)size);
	}
	return false;
}

void maps_send(void)
{
	struct writer writer;

	if (!__atomic_load_n(&process.owes_maps, __ATOMIC_RELAXED) || !process_is_sampled() ||
	    !process_enter())
		return;

	const long fd = kernel_call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);

	__atomic_store_n(&process.owes_maps, false, __ATOMIC_RELAXED);
	if (fd >= 0 && writer_begin(&writer, POOL_MAPS, 0)) {
		/* A record with no text only gives the blocks back. */
		if (!copy_file(&writer, fd) ||
		    writer.record->epoch != __atomic_load_n(pool_epoch(process.pool, process.pid),
							    __ATOMIC_SEQ_CST))
			writer.size = sizeof *writer.record;
		pool_end_maps(writer.record, read_clock_ns(CLOCK_MONOTONIC));
		writer_publish(&writer);
	}
	if (fd >= 0)
		kernel_call(SYS_close, fd);
	process_leave();
}

void maps_end_epoch(void)
{
	if (!process_enter())
		return;
	__atomic_add_fetch(pool_epoch(process.pool, process.pid), 1, __ATOMIC_SEQ_CST);
	process_leave();
}

/* No sample is taken in the epoch between these two, since no one map is true of it. */
void maps_begin_change(void)
{
	maps_send();
	__atomic_add_fetch(&process.changing_count, 1, __ATOMIC_SEQ_CST);
	maps_end_epoch();
}

void maps_end_change(void)
{
	maps_end_epoch();
	__atomic_sub_fetch(&process.changing_count, 1, __ATOMIC_SEQ_CST);
}

EXPORTED int dlclose(void *handle)
{
	maps_begin_change();

	const int result = NEXT(dlclose)(handle);

	maps_end_change();
	return result;
}

EXPORTED void _exit(int status) // NOLINT(bugprone-reserved-identifier)
{
	maps_send();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

__attribute__((destructor)) static void send_at_exit(void)
{
	maps_send();
}
