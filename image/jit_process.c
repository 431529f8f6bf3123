#include "image/jit_process.h"

#include "base/file.h"
#include "base/sorted.h"
#include "base/text.h"
#include "image/elf.h"
#include "image/jit_table.h"
#include "image/process.h"

#include <fcntl.h>
#include <unistd.h>

/* File times and process start times are both coarse. */
#define TIME_SLACK_NS (2 * NS_PER_SECOND)

struct jit_file {
	int fd;
	uint64_t position;
};

struct jit_hit {
	uint64_t address;
	uint32_t symbol; /* the index of the latest that holds it, plus 1 */
};

struct jit_process {
	uint32_t pid;
	bool is_live;
	struct process_identity identity;
	int root; /* a descriptor, where it is not ours */
	int tmp;  /* its /tmp likewise: a mount there leaves the root when the container ends */
	bool keeps_all;

	struct jit_file map;
	struct jit_file dump;
	struct jit_table table;

	VECTOR(struct jit_hit) hits;
	size_t saved_hits;
	size_t saved_symbols;
};

static struct jit_process *jit_process_new(uint32_t pid, uint64_t since_ns)
{
	struct jit_process *process = xcalloc(1, sizeof *process);

	process->pid = pid;
	process->identity = (struct process_identity){ pid, geteuid(), since_ns };
	process->root = process->tmp = process->map.fd = process->dump.fd = -1;
	return process;
}

struct jit_process *jit_process_new_live(uint32_t pid, uint64_t since_ns)
{
	struct jit_process *process = jit_process_new(pid, since_ns);

	process->is_live = true;
	process_read_identity(pid, &process->identity);
	process->root = process_open_foreign_root(pid);
	if (process->root >= 0)
		process->tmp =
			openat(process->root, "tmp", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return process;
}

struct jit_process *jit_process_new_recorded(uint32_t pid, const char *symfs)
{
	struct jit_process *process = jit_process_new(pid, 0);

	if (symfs)
		process->root = open(symfs, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return process;
}

void jit_process_free(struct jit_process *process)
{
	if (!process)
		return;
	file_closep(&process->root);
	file_closep(&process->tmp);
	file_closep(&process->map.fd);
	file_closep(&process->dump.fd);
	jit_table_fini(&process->table);
	vector_fini(&process->hits);
	free(process);
}

static bool is_trusted(const struct jit_process *process, const struct stat *status)
{
	struct process_identity now = process->identity;

	/* A server may have given up root since its first code was mapped. */
	if (process->is_live && status->st_uid != now.user)
		process_read_identity(process->pid, &now);
	return S_ISREG(status->st_mode) &&
	       (status->st_uid == 0 || status->st_uid == process->identity.user ||
		status->st_uid == now.user) &&
	       modified_ns(status) + TIME_SLACK_NS >= process->identity.started_ns;
}

static int open_trusted(const struct jit_process *process, const char *path)
{
	const bool in_tmp = process->tmp >= 0 && text_starts_with(path, "/tmp/");
	const int folder = in_tmp ? process->tmp : process->root < 0 ? AT_FDCWD : process->root;
	struct stat status;
	int fd = -1;

	path += in_tmp ? strlen("/tmp") : 0;
	path += process->root < 0 ? 0 : strspn(path, "/");
	if (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return -1;
	if (is_trusted(process, &status))
		fd = openat(folder, path,
			    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd >= 0 && fstat(fd, &status) == 0 && is_trusted(process, &status))
		return fd;
	file_closep(&fd);
	return -1;
}

bool jit_is_dump_path(const char *path)
{
	return text_starts_with(text_base_name(path), "jit-") && text_ends_with(path, ".dump");
}

void jit_process_open_dump(struct jit_process *process, const char *path)
{
	if (process->dump.fd < 0)
		process->dump.fd = open_trusted(process, path);
}

void jit_process_note_hit(struct jit_process *process, uint64_t address)
{
	vector_push(&process->hits, (struct jit_hit){ address, 0 });
}

void jit_process_keep_all(struct jit_process *process)
{
	if (!process->keeps_all)
		process->saved_symbols = 0;
	process->keeps_all = true;
}

/* Gives what could not be parsed yet, which lies in `room`. */
static struct cursor read_onward(struct jit_file *file, struct jit_table *table, uint8_t *room,
				 uint64_t (*parse)(struct jit_table *, struct cursor))
{
	for (;;) {
		const ssize_t got =
			file->fd < 0 ? 0
				     : pread(file->fd, room, JIT_PIECE_SIZE, (off_t)file->position);
		const struct cursor piece = cursor_over(room, (size_t)MAX(got, 0));
		const uint64_t advance = got > 0 ? parse(table, piece) : 0;

		if (!advance)
			return piece;
		file->position += advance;
	}
}

static void read_files(struct jit_process *process, bool is_last)
{
	AUTO_FREE uint8_t *room = xmalloc(JIT_PIECE_SIZE);

	if (process->map.fd < 0) {
		AUTO_FREE char *path = xasprintf("/tmp/perf-%u.map", process->identity.inner_pid);

		process->map.fd = open_trusted(process, path);
	}
	read_onward(&process->dump, &process->table, room, jit_table_parse_dump);
	struct cursor rest = read_onward(&process->map, &process->table, room, jit_table_parse_map);

	if (is_last)
		jit_table_parse_map_line(&process->table, rest);
}

static void sort_hits(struct jit_process *process)
{
	size_t kept = 0;

	sorted_sort(&process->hits);
	vector_for_each(hit, &process->hits)
		if (!kept || hit->address != process->hits.items[kept - 1].address)
			process->hits.items[kept++] = (struct jit_hit){ hit->address, 0 };
	process->hits.count = kept;
}

static void store(const struct jit_process *process, struct catalog *catalog, image_id image,
		  struct jit_symbol symbol)
{
	const char *name = string_set_text(&process->table.names, symbol.name);

	catalog_add_symbol(catalog,
			   &(struct stored_symbol){ image, catalog_intern_text(catalog, name),
						    symbol.address, symbol.size });
}

/*
 * Gives each hit to the latest symbol that holds it. One that newer code has partly replaced is
 * stored for its own hits alone, so that it cannot hide the newer name in a report.
 */
static void store_hit_names(struct jit_process *process, struct catalog *catalog, image_id image)
{
	struct jit_hit *hits = process->hits.items;

	for (size_t i = process->table.symbols.count; i--;) {
		const struct jit_symbol symbol = process->table.symbols.items[i];
		const size_t first = sorted_count_below(&process->hits, symbol.address);
		size_t end = first, taken = 0;

		for (;
		     end < process->hits.count && hits[end].address - symbol.address < symbol.size;
		     end++)
			taken += hits[end].symbol != 0;
		if (!taken && first < end)
			store(process, catalog, image, symbol);
		for (size_t k = first; k < end; k++) {
			if (hits[k].symbol)
				continue;
			hits[k].symbol = (uint32_t)i + 1;
			if (taken)
				store(process, catalog, image,
				      (struct jit_symbol){ hits[k].address, 1, symbol.name });
		}
	}
}

void jit_process_save_names(struct jit_process *process, struct catalog *catalog, image_id image,
			    bool is_last)
{
	if (!process->hits.count && !process->keeps_all)
		return;
	read_files(process, is_last);
	if (process->keeps_all) {
		for (size_t i = process->saved_symbols; i < process->table.symbols.count; i++)
			store(process, catalog, image, process->table.symbols.items[i]);
		process->hits.count = 0;
	} else if (process->saved_hits != process->hits.count ||
		   process->saved_symbols != process->table.symbols.count) {
		sort_hits(process);
		store_hit_names(process, catalog, image);
	}
	process->saved_hits = process->hits.count;
	process->saved_symbols = process->table.symbols.count;
}
