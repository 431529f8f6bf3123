#include "image/jit/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/sorted.h"
#include "base/text.h"
#include "image/elf/elf.h"
#include "image/jit/file.h"
#include "image/jit/watch.h"
#include "image/store/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* File times follow the kernel's tick, and some file systems keep only every other second. */
#define FINE_TIME_SLACK_NS (20 * NS_PER_MS)
#define COARSE_TIME_SLACK_NS (2 * NS_PER_SECOND)

struct code_file {
	uint64_t start;
	uint64_t length;
	image_id image;
};

struct jit_process {
	uint32_t pid;
	uint32_t references;
	struct jit_clock clock;
	struct process_identity identity;
	int root; /* a descriptor, where it is not ours */
	int tmp;  /* its /tmp likewise: a mount there leaves the root when the container ends */
	bool keeps_all;
	struct map_times map_times;
	bool saw_stale_map;

	struct jit_file map;
	struct jit_file dump;
	struct jit_table table;
	struct jit_watch watch;
	struct jit_process *parent; /* or NULL */
	uint64_t forked_ns;

	VECTOR(struct code_file) files;
	address_list hits;
	size_t saved_hits;
	size_t saved_symbols; /* its ancestors' included */
};

static struct jit_process *jit_process_new(uint32_t pid, uint64_t since_ns)
{
	struct jit_process *process = xcalloc(1, sizeof *process);

	process->pid = pid;
	process->references = 1;
	process->dump.is_dump = true;
	process->identity = (struct process_identity){ pid, geteuid(), since_ns };
	process->map_times.latest_ns = NEVER;
	process->root = process->tmp = process->map.fd = process->dump.fd = -1;
	return process;
}

struct jit_process *jit_process_new_live(uint32_t pid, uint64_t since_ns)
{
	struct jit_process *process = jit_process_new(pid, since_ns);

	process_read_identity(pid, &process->identity);
	process->map_times.earliest_ns = process->identity.started_ns;

	const uint64_t now = clock_now_ns();
	const uint64_t age =
		clock_read_ns(CLOCK_REALTIME) + COARSE_TIME_SLACK_NS - process->identity.started_ns;

	process->clock = (struct jit_clock){ .is_live = true,
					     .stamps_dumps = !process_has_own_clock(pid),
					     .started_ns = now - MIN(age, now) };
	process->root = process_open_foreign_root(pid);
	if (process->root >= 0)
		process->tmp =
			openat(process->root, "tmp", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return process;
}

struct jit_process *jit_process_new_recorded(uint32_t pid, const char *symfs, bool is_monotonic)
{
	struct jit_process *process = jit_process_new(pid, 0);

	process->clock.stamps_dumps = is_monotonic;
	if (symfs)
		process->root = open(symfs, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return process;
}

void jit_process_set_map_times(struct jit_process *process, struct map_times times)
{
	process->map_times = times;
}

void jit_process_free(struct jit_process *process)
{
	for (struct jit_process *parent; process && !--process->references; process = parent) {
		parent = process->parent;
		file_closep(&process->root);
		file_closep(&process->tmp);
		file_closep(&process->map.fd);
		file_closep(&process->dump.fd);
		jit_table_fini(&process->table);
		jit_watch_fini(&process->watch);
		vector_fini(&process->files);
		vector_fini(&process->hits);
		free(process);
	}
}

void jit_process_inherit(struct jit_process *child, struct jit_process *parent, uint64_t time)
{
	parent->references++;
	child->parent = parent;
	child->forked_ns = time;
}

static bool is_trusted(const struct jit_process *process, const struct stat *status)
{
	struct process_identity now = process->identity;

	/* A server may have given up root since its first code was mapped. */
	if (process->clock.is_live && status->st_uid != now.user)
		process_read_identity(process->pid, &now);
	return S_ISREG(status->st_mode) &&
	       (status->st_uid == 0 || status->st_uid == process->identity.user ||
		status->st_uid == now.user);
}

/* Maps outlive their processes, and pids are given out again. */
static bool is_stale(const struct jit_process *process, int fd)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return true;

	const uint64_t slack = status.st_mtim.tv_nsec ? FINE_TIME_SLACK_NS : COARSE_TIME_SLACK_NS;

	return modified_ns(&status) + slack < process->map_times.earliest_ns ||
	       modified_ns(&status) - MIN(slack, modified_ns(&status)) >
		       process->map_times.latest_ns;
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

void jit_process_add_file(struct jit_process *process, image_id image, uint64_t start,
			  uint64_t length)
{
	vector_for_each(file, &process->files)
		if (file->image == image && file->start == start && file->length == length)
			return;
	vector_push(&process->files,
		    (struct code_file){ .start = start, .length = length, .image = image });
}

void jit_process_note_hit(struct jit_process *process, uint64_t address)
{
	vector_push(&process->hits, address);
	if (process->clock.is_live && process->dump.fd < 0)
		jit_watch_add(&process->watch, address);
}

void jit_process_keep_all(struct jit_process *process)
{
	if (!process->keeps_all)
		process->saved_symbols = 0;
	process->keeps_all = true;
}

bool jit_process_is_behind(const struct jit_process *process, uint64_t time)
{
	return process->map.checked_ns < time;
}

static void open_map(struct jit_process *process)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%u.map", process->identity.inner_pid);
	const int fd = open_trusted(process, path);

	process->saw_stale_map = fd >= 0 && is_stale(process, fd);
	if (process->saw_stale_map)
		close(fd);
	else
		process->map.fd = fd;
}

void jit_process_read(struct jit_process *process, bool is_last)
{
	if (process->map.fd < 0)
		open_map(process);
	jit_file_read(&process->dump, &process->table, &process->clock, is_last);
	jit_file_read(&process->map, &process->table, &process->clock, is_last);
	if (!process->map.position || process->map.is_buffered)
		jit_watch_read(&process->watch, process->pid);
}

static void sort_hits(struct jit_process *process)
{
	size_t kept = 0;

	sorted_sort(&process->hits);
	vector_for_each(hit, &process->hits)
		if (!kept || *hit != process->hits.items[kept - 1])
			process->hits.items[kept++] = *hit;
	process->hits.count = kept;
}

static bool is_wanted(const struct jit_process *process, uint64_t address, uint64_t size)
{
	const size_t first = sorted_count_below(&process->hits, address);

	return process->keeps_all ||
	       (first < process->hits.count && process->hits.items[first] - address < size);
}

static void store(const struct jit_process *process, struct catalog *catalog,
		  struct stored_symbol symbol)
{
	catalog_add_symbol(catalog, &symbol);
	vector_for_each(file, &process->files) {
		symbol.image = file->image;
		if (symbol.offset - file->start < file->length)
			catalog_add_symbol(catalog, &symbol);
	}
}

static void store_lines(const struct jit_process *process, const struct jit_table *table,
			const struct jit_symbol *symbol, struct catalog *catalog,
			struct stored_symbol part)
{
	for (uint32_t i = 0; i < symbol->line_count; i++) {
		const struct jit_line *line = &table->lines.items[symbol->first_line + i];

		part.offset = symbol->address + line->offset;
		part.size =
			(i + 1 < symbol->line_count ? line[1].offset : symbol->size) - line->offset;
		part.line = line->line;
		if (!part.size || !part.line || !is_wanted(process, part.offset, part.size))
			continue;
		part.file =
			catalog_intern_text(catalog, string_set_text(&table->names, line->file));
		store(process, catalog, part);
	}
}

/* Those that `owner`, the process or an ancestor, may have had by the time `until`. */
static void store_names(const struct jit_process *process, const struct jit_process *owner,
			uint64_t until, size_t first, struct catalog *catalog, image_id image)
{
	for (size_t i = first; i < owner->table.symbols.count; i++) {
		const struct jit_symbol *symbol = &owner->table.symbols.items[i];

		if (symbol->earliest > until || !is_wanted(process, symbol->address, symbol->size))
			continue;
		struct stored_symbol stored = {
			.image = image,
			.name = catalog_intern_text(
				catalog, string_set_text(&owner->table.names, symbol->name)),
			.offset = symbol->address,
			.size = symbol->size,
			.earliest = symbol->earliest,
			.latest = symbol->latest <= until ? symbol->latest : 0,
		};

		store_lines(process, &owner->table, symbol, catalog, stored);
		store(process, catalog, stored);
		stored.name = 0;
		stored.latest =
			MIN(symbol->latest,
			    jit_watch_last_change(&owner->watch, symbol->address, symbol->size));
		if (!stored.earliest && stored.latest)
			store(process, catalog, stored);
	}
	/* What a full table has missed may have replaced any code. */
	if (owner->table.symbols.count == JIT_SYMBOL_LIMIT)
		catalog_add_symbol(
			catalog, &(struct stored_symbol){
					 .image = image,
					 .size = UINT64_MAX,
					 .earliest = vector_last(&owner->table.symbols).earliest });
}

static void warn_of_odd_lines(struct jit_process *process)
{
	struct jit_table *table = &process->table;

	if (table->odd_line_count)
		print_notice("/tmp/perf-%u.map: line %" PRIu64
			     " is not understood, and is left out (%" PRIu64
			     " in all); a map is UTF-8 text with lines of START SIZE NAME",
			     process->identity.inner_pid, table->first_odd_line,
			     table->odd_line_count);
	table->odd_line_count = 0;
}

void jit_process_save_names(struct jit_process *process, struct catalog *catalog, image_id image,
			    bool is_last)
{
	uint64_t until = NEVER;
	size_t count = 0;

	if (!process->hits.count && !process->keeps_all)
		return;
	for (struct jit_process *owner = process; owner; owner = owner->parent) {
		jit_process_read(owner, is_last && owner == process);
		count += owner->table.symbols.count;
	}
	if (is_last)
		warn_of_odd_lines(process);
	if (is_last && process->saw_stale_map && !process->clock.is_live && process->dump.fd < 0)
		print_notice("/tmp/perf-%u.map is left out, since by its time it may be of another "
			     "process with that pid; if it is the right one, give --symfs /",
			     process->identity.inner_pid);
	if (process->keeps_all)
		process->hits.count = process->saved_hits = 0;
	if (process->saved_hits == process->hits.count && process->saved_symbols == count)
		return;

	const bool has_only_grown = process->saved_hits == process->hits.count && !process->parent;

	sort_hits(process);
	for (const struct jit_process *owner = process; owner;
	     until = owner->forked_ns, owner = owner->parent)
		store_names(process, owner, until, has_only_grown ? process->saved_symbols : 0,
			    catalog, image);
	process->saved_hits = process->hits.count;
	process->saved_symbols = count;
}
