#include "record/perf/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int ring_init(struct ring *ring, int fd, uint32_t cpu, size_t size)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	const int code = errno;

	if (memory == MAP_FAILED) {
		close(fd);
		return code;
	}
	*ring = (struct ring){ fd, cpu, memory, (uint8_t *)memory + page, size };
	return 0;
}

void ring_fini(struct ring *ring)
{
	munmap(ring->control, (size_t)(ring->data - (uint8_t *)ring->control) + ring->size);
	close(ring->fd);
}
