#include "image/files/dwarf_cache.h"

#include "base/file.h"
#include "base/job.h"
#include "base/parallel.h"
#include "image/elf/inflate.h"
#include "image/files/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	/* Less than this unpacks in a millisecond. */
	SMALLEST_EXTRACT = 256 * 1024,
	PIECE_SIZE = 2 * 1024 * 1024,
	/* The page cache keeps what one call wrote in one piece, and a reader then maps it all. */
	WRITE_SIZE = 128 * 1024,
	RELEASE_SIZE = 4 * 1024 * 1024,
};

struct stamps {
	char text[64];
};

struct writing {
	const struct extract_plan *plan;
	int fd;
	atomic_bool has_failed;
};

struct piece {
	int fd;
	const uint8_t *bytes;
	size_t size;
	uint64_t offset;
	bool has_failed;
};

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size; done += WRITE_SIZE) {
		const size_t step = MIN(size - done, WRITE_SIZE);

		if (pwrite(fd, (const char *)bytes + done, step, (off_t)(offset + done)) !=
		    (ssize_t)step)
			return false;
	}
	return true;
}

/* Packed bytes that were read would otherwise count as this program's memory. */
static const uint8_t *release_pages(const uint8_t *from, const uint8_t *to)
{
	const uint8_t *start = from + -(uintptr_t)from % RELEASE_SIZE;

	if (to < start + RELEASE_SIZE)
		return from;
	madvise((void *)start, RELEASE_SIZE, MADV_DONTNEED);
	return start + RELEASE_SIZE;
}

static void write_piece(void *context)
{
	struct piece *piece = context;

	piece->has_failed = !write_at(piece->fd, piece->bytes, piece->size, piece->offset);
}

/* Writing takes half as long as unpacking, so one piece is written while the next is unpacked. */
static bool write_inflated(int fd, const struct extract_part *part)
{
	CLEANUP(inflater_freep) struct inflater *inflater = inflater_new(part->packed);
	AUTO_FREE uint8_t *room = xmalloc((size_t)2 * PIECE_SIZE);
	const uint8_t *resident = part->packed.at;
	struct piece piece = { .fd = fd };
	struct job writer = { 0 };
	bool is_sound = true;

	for (uint64_t done = 0; is_sound && done < part->size; done += PIECE_SIZE) {
		const size_t size = (size_t)MIN(part->size - done, PIECE_SIZE);
		uint8_t *bytes = piece.bytes == room ? room + PIECE_SIZE : room;

		is_sound = inflater_read(inflater, bytes, size);
		resident = release_pages(resident, inflater_position(inflater));
		job_finish(&writer, true);
		is_sound = is_sound && !piece.has_failed;
		piece = (struct piece){
			.fd = fd, .bytes = bytes, .size = size, .offset = part->offset + done
		};
		if (is_sound)
			job_start(&writer, write_piece, &piece);
	}
	job_finish(&writer, true);
	return is_sound && !piece.has_failed && inflater_finish(inflater);
}

static bool write_content(int fd, const struct extract_part *part)
{
	const size_t size = (size_t)part->size;
	struct error ignored;

	if (part->packing == PACKING_NONE)
		return write_at(fd, part->packed.at, size, part->offset);
	if (part->packing == PACKING_DEFLATE)
		return write_inflated(fd, part);
	AUTO_FREE uint8_t *bytes = malloc(size);

	return bytes && unpack_exactly(part->packing, part->packed, bytes, size, &ignored) &&
	       write_at(fd, bytes, size, part->offset);
}

static void write_part(void *context, size_t index)
{
	struct writing *writing = context;

	if (!writing->has_failed && !write_content(writing->fd, &writing->plan->parts.items[index]))
		writing->has_failed = true;
}

static bool write_extract(int fd, const struct extract_plan *plan)
{
	AUTO_FREE uint8_t *head = xmalloc(plan->head_size);
	struct writing writing = { .plan = plan, .fd = fd };

	parallel_for(plan->parts.count, write_part, &writing);
	extract_plan_put_head(plan, head);
	return !writing.has_failed && write_at(fd, head, plan->head_size, 0);
}

static struct stamps make_stamps(const struct extract_plan *plan, const struct stat *extract)
{
	struct stamps stamps = { 0 };

	snprintf(stamps.text, sizeof stamps.text, "%" PRIx64 " %" PRIx64 " %zx\n",
		 plan->file->stamp, file_stamp(extract), plan->size);
	return stamps;
}

static int open_own(int folder, const struct build *build, enum cache_part part,
		    struct stat *status)
{
	AUTO_FREE char *name = cache_file_name(build, part);
	const int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
	    file_author(status) == geteuid())
		return fd;
	file_closep(&fd);
	return -1;
}

static struct elf_file *find_extract(int folder, const struct build *build,
				     const struct extract_plan *plan)
{
	struct stat status;
	struct stamps kept = { 0 };
	struct error ignored;
	CLEANUP(file_closep) const int stamps = open_own(folder, build, CACHE_STAMPS, &status);
	CLEANUP(file_closep) const int extract = open_own(folder, build, CACHE_DWARF, &status);

	if (stamps < 0 || extract < 0 || read(stamps, kept.text, sizeof kept.text - 1) <= 0 ||
	    strcmp(kept.text, make_stamps(plan, &status).text) != 0)
		return NULL;
	return elf_file_map(extract, plan->file->path, &ignored);
}

static bool publish(struct cache_draft *draft, const struct build *build, enum cache_part part)
{
	AUTO_FREE char *name = cache_file_name(build, part);

	return cache_draft_publish(draft, name);
}

static void add_stamps(int folder, const struct build *build, struct stamps stamps)
{
	CLEANUP(cache_draft_fini) struct cache_draft draft;

	if (cache_draft_start(&draft, folder) &&
	    write_at(draft.fd, stamps.text, strlen(stamps.text), 0))
		publish(&draft, build, CACHE_STAMPS);
}

static struct elf_file *add_extract(int folder, const struct build *build,
				    const struct extract_plan *plan)
{
	CLEANUP(cache_draft_fini) struct cache_draft draft = { .fd = -1 };
	struct stat status;
	struct error ignored;

	/* Renaming changes the stamp, so that is taken afterwards. */
	if (!cache_has_room_for_dwarf(folder, plan->size) || !cache_draft_start(&draft, folder) ||
	    !write_extract(draft.fd, plan) || !publish(&draft, build, CACHE_DWARF) ||
	    fstat(draft.fd, &status) != 0)
		return NULL;
	add_stamps(folder, build, make_stamps(plan, &status));
	cache_note_use(folder, build);
	cache_enforce_limit();
	return elf_file_map(draft.fd, plan->file->path, &ignored);
}

struct elf_file *dwarf_cache_extract(const struct elf_file *file, struct section_names names)
{
	const struct build build = { .path = file->path,
				     .build_id = file->build_id,
				     .size = file->size,
				     .stamp = file->stamp };
	AUTO_FREE char *name = cache_file_name(&build, CACHE_DWARF);
	CLEANUP(extract_plan_fini) struct extract_plan plan;
	struct error flaw = { 0 };

	extract_plan_init(&plan, file, names, &flaw);
	if (!name || !file->is_mapped || file->type == ET_REL || *flaw.cause ||
	    plan.size < SMALLEST_EXTRACT)
		return NULL;
	CLEANUP(file_closep) const int folder = cache_open_builds(CACHE_CREATE, &flaw);

	if (folder < 0)
		return NULL;
	struct elf_file *extract = find_extract(folder, &build, &plan);

	if (!extract)
		return add_extract(folder, &build, &plan);
	cache_note_use(folder, &build);
	return extract;
}
