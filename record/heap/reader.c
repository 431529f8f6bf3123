#include "record/heap/reader.h"

#include "base/file.h"
#include "base/macros.h"
#include "record/preload/kernel_call.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

/* The main thread sleeps on descriptors, and a writer has none to wake it with. */
static void pass_wakes_on(void *context)
{
	struct heap_memory *memory = context;
	uint32_t *wakes = &memory->directory->wakes;

	while (!atomic_load(&memory->is_closing))
		if (__atomic_exchange_n(wakes, 0, __ATOMIC_SEQ_CST))
			eventfd_write(memory->wake_fd, 1);
		else
			kernel_call(SYS_futex, wakes, FUTEX_WAIT, 0, NULL);
}

static void *map_part(const struct heap_memory *memory, uint64_t offset, size_t size)
{
	void *part =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->fd, (off_t)offset);

	return part == MAP_FAILED ? NULL : part;
}

bool heap_memory_init(struct heap_memory *memory, uint32_t interval, struct error *error)
{
	*memory = (struct heap_memory){
		.fd = memfd_create(HEAP_MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING),
		.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	/* Only the pages that are written take memory. */
	if (memory->fd >= 0 && memory->wake_fd >= 0 &&
	    ftruncate(memory->fd, (off_t)heap_ring_offset(HEAP_RING_COUNT)) == 0 &&
	    fcntl(memory->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		memory->directory = map_part(memory, 0, sizeof *memory->directory);
	if (!memory->directory) {
		error_set_system(error, errno, "cannot make shared memory for --heap");
		return error_remedy(error, "it needs Linux 3.17, and no ulimit -f");
	}
	memory->directory->interval = interval;
	memory->directory->trusts_programs = strcmp(getenv(HEAP_TRUST_VARIABLE) ?: "", "1") == 0;
	memory->directory->recorder_pid = (uint32_t)getpid();
	return job_start_apart(&memory->waker, pass_wakes_on, memory) ||
	       error_set(error, "cannot start a thread for --heap");
}

void heap_memory_set_state(struct heap_memory *memory, enum heap_state state)
{
	__atomic_store_n(&memory->directory->state, state, __ATOMIC_SEQ_CST);
}

void heap_memory_fini(struct heap_memory *memory)
{
	if (memory->directory) {
		heap_memory_set_state(memory, HEAP_CLOSED);
		atomic_store(&memory->is_closing, true);
		__atomic_store_n(&memory->directory->wakes, 1, __ATOMIC_SEQ_CST);
		kernel_call(SYS_futex, &memory->directory->wakes, FUTEX_WAKE, INT32_MAX);
		job_finish(&memory->waker, true);
		munmap(memory->directory, sizeof *memory->directory);
	}
	file_closep(&memory->fd);
	file_closep(&memory->wake_fd);
}

bool heap_reader_init(struct heap_reader *reader, struct heap_memory *memory, uint32_t index)
{
	*reader = (struct heap_reader){
		.ring = map_part(memory, heap_ring_offset(index), sizeof *reader->ring),
		.index = index,
	};
	return reader->ring;
}

void heap_reader_fini(struct heap_reader *reader, struct heap_memory *memory)
{
	struct heap_directory *directory = memory->directory;
	const bool is_open = directory->state != HEAP_CLOSED;

	/* Once all is closed, the owner may still be running. */
	if (is_open && madvise(reader->ring, sizeof *reader->ring, MADV_REMOVE) != 0)
		memset(reader->ring, 0, offsetof(struct heap_ring, bytes));
	if (is_open) {
		__atomic_store_n(&directory->serials[reader->index], 0, __ATOMIC_RELAXED);
		__atomic_store_n(&directory->owners[reader->index], 0, __ATOMIC_RELEASE);
	} else {
		kernel_call(SYS_futex, &reader->ring->tail, FUTEX_WAKE, INT32_MAX);
	}
	munmap(reader->ring, sizeof *reader->ring);
}

static void give_back(struct heap_reader *reader)
{
	struct heap_ring *ring = reader->ring;

	reader->given_back = reader->tail;
	__atomic_store_n(&ring->tail, reader->tail, __ATOMIC_SEQ_CST);
	if (__atomic_exchange_n(&ring->has_waiters, false, __ATOMIC_SEQ_CST))
		kernel_call(SYS_futex, &ring->tail, FUTEX_WAKE, INT32_MAX);
}

/* After a record that makes no sense, the rest of what was written is skipped. */
static void load_record(struct heap_reader *reader)
{
	struct heap_record *record = &reader->record;

	while (reader->tail != reader->head) {
		const uint32_t written = reader->head - reader->tail;
		const uint32_t room = MIN(written, HEAP_RING_SIZE - reader->tail % HEAP_RING_SIZE);

		*record = (struct heap_record){ 0 };
		if (room >= sizeof *record)
			memcpy(record, heap_reader_bytes(reader), sizeof *record);
		if (record->kind == HEAP_RECORD_PADDING && written <= HEAP_RING_SIZE)
			reader->tail += room;
		else if (record->size < sizeof *record || record->size > room ||
			 written > HEAP_RING_SIZE)
			reader->tail = reader->head;
		else
			return;
	}
	record->size = 0;
}

void heap_reader_look(struct heap_reader *reader)
{
	if (reader->record.size)
		return;
	reader->head = __atomic_load_n(&reader->ring->head, __ATOMIC_ACQUIRE);
	load_record(reader);
	if (reader->tail != reader->given_back)
		give_back(reader);
}

void heap_reader_advance(struct heap_reader *reader, bool wakes)
{
	reader->tail += reader->record.size;
	load_record(reader);
	if (wakes || !reader->record.size || reader->tail - reader->given_back > HEAP_RING_SIZE / 4)
		give_back(reader);
}
