#include "record/probes/kernel_calls.h"

#include "base/file.h"
#include "base/suggest.h"
#include "base/text.h"
#include "image/store/store.h"
#include "libsample/kallsyms.h"
#include "record/probes/instance.h"
#include "record/probes/kernel_memory.h"
#include "record/system/machine.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
	BUFFER_SIZE_LIMIT = 64 * 1024 * 1024, /* for each CPU */
	MEMORY_SHARE = 8, /* all buffers take at most this part of what the kernel can spare */
	LEAST_BUFFER_KB = 16,
	LIST_SIZE_LIMIT = 64 * 1024 * 1024,
	SMALL_FILE_SIZE_LIMIT = 64 * 1024,

	/* The layout of kernel/trace/ring_buffer.c. */
	COMMIT_SIZE_MASK = (1 << 27) - 1,
	TYPE_BITS = 5,
	DELTA_BITS = 27,
	TYPE_SIZED = 0,
	TYPE_PADDING = 29, /* lower types are a size in words, and higher ones a time */
	ENTRY_WORD = 4,
};

struct field {
	uint32_t offset;
	uint32_t size;
};

struct call {
	uint64_t callee;
	uint64_t caller;
	uint64_t tid;
};

struct cpu_buffer {
	uint32_t cpu;
	int fd;
};

struct kernel_calls {
	struct instance instance;
	struct watchdog boost_restorer;
	const char *glob;
	counter_id counter;
	struct field tid, callee, caller;
	size_t page_size;
	uint64_t buffer_size;
	VECTOR(struct cpu_buffer) buffers;
	uint8_t *page;

	/* Within one collection, so that each distinct call is looked up once. */
	struct key_set calls;
	VECTOR(uint64_t) counts;
};

static bool read_text(const char *folder, const char *file, size_t limit, struct buffer *text,
		      struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, file);

	return file_read_all(path, limit, text, error);
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *found = text ? strstr(text, key) : NULL;

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static struct field find_field(const char *format, const char *name)
{
	const char *line = strstr(format, name);

	return (struct field){ (uint32_t)number_after(line, "offset:"),
			       (uint32_t)number_after(line, "size:") };
}

static bool read_format(struct kernel_calls *calls, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer format = { 0 };

	if (!read_text(calls->instance.root, "events/ftrace/function/format", SMALL_FILE_SIZE_LIMIT,
		       &format, error))
		return false;
	calls->tid = find_field(buffer_text(&format), " common_pid;");
	calls->callee = find_field(buffer_text(&format), " ip;");
	calls->caller = find_field(buffer_text(&format), " parent_ip;");
	return (calls->tid.size && calls->callee.size && calls->caller.size) ||
	       error_set(error, "this kernel's function tracer has an unknown format");
}

/* A line of ftrace's lists is a name, and perhaps its module. */
static bool list_functions(const char *folder, const char *file, struct string_set *names)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct error ignored;

	if (!read_text(folder, file, LIST_SIZE_LIMIT, &text, &ignored))
		return false;
	for (char *rest = buffer_text(&text), *line; (line = strsep(&rest, "\n"));)
		string_set_intern_bytes(names, line, strcspn(line, " "));
	return true;
}

static bool explain_no_function(const struct kernel_calls *calls, struct error *error)
{
	CLEANUP(string_set_fini) struct string_set names = { 0 };
	struct suggestion nearest = suggestion_for(calls->glob);

	list_functions(calls->instance.root, "available_filter_functions", &names);
	for (string_id name = 1; name < string_set_count(&names); name++)
		suggestion_offer(&nearest, string_set_text(&names, name));
	error_set(error, "no kernel function that can be traced matches '%s'", calls->glob);
	if (nearest.best)
		return error_remedy(error, "did you mean '%s'?", nearest.best);
	return error_remedy(error, "see %s/available_filter_functions", calls->instance.root);
}

static bool set_filter(struct kernel_calls *calls, struct error *error)
{
	const char *colon = strchr(calls->glob, ':');

	/* After a colon ftrace takes a command, and some of those act on the whole machine. */
	if (strpbrk(calls->glob, " \t\n") || (colon && !text_starts_with(colon, ":mod:")))
		return explain_no_function(calls, error);

	/* Without a line end the kernel would wait until the close, and keep quiet about errors. */
	AUTO_FREE char *line = xasprintf("%s\n", calls->glob);

	return instance_write(&calls->instance, "set_ftrace_filter", line, error) ||
	       (error->system_code == EINVAL && explain_no_function(calls, error));
}

static bool check_tracer(struct error *error)
{
	int64_t enabled;

	if (!file_read_number("/proc/sys/kernel/ftrace_enabled", &enabled)) {
		error_set(error, "this kernel has no function tracer");
		return error_remedy(error, "build it with CONFIG_FUNCTION_TRACER=y");
	}
	if (!enabled) {
		error_set(error, "the function tracer is turned off");
		return error_remedy(error, "run: sudo sysctl kernel.ftrace_enabled=1");
	}
	return true;
}

static bool resize_buffers(struct kernel_calls *calls, uint64_t kilobytes, struct error *error)
{
	AUTO_FREE char *text = xasprintf("%" PRIu64, kilobytes);

	calls->buffer_size = kilobytes * 1024;
	return instance_write(&calls->instance, "buffer_size_kb", text, error);
}

struct kernel_calls *kernel_calls_new(const struct record_options *options, struct catalog *catalog,
				      struct error *error)
{
	struct kernel_calls *calls = xcalloc(1, sizeof *calls);
	const char *glob = options->probes.kernel_glob;

	calls->glob = glob;
	calls->counter = edges_intern_counter(catalog, "kernel-calls");
	calls->page_size = (size_t)sysconf(_SC_PAGESIZE);
	calls->page = xmalloc(calls->page_size);
	/* The buffers get their size last, from what the sampler's rings have left. */
	if (check_tracer(error) && kernel_memory_prepare(options, &calls->boost_restorer, error) &&
	    instance_create(&calls->instance, error) &&
	    instance_write(&calls->instance, "tracing_on", "0", error) &&
	    resize_buffers(calls, LEAST_BUFFER_KB, error) && read_format(calls, error) &&
	    (!glob || set_filter(calls, error)))
		return calls;
	kernel_calls_free(calls);
	return NULL;
}

void kernel_calls_free(struct kernel_calls *calls)
{
	if (!calls)
		return;
	vector_for_each(buffer, &calls->buffers)
		close(buffer->fd);
	instance_remove(&calls->instance);
	watchdog_finish(&calls->boost_restorer);
	vector_fini(&calls->buffers);
	key_set_fini(&calls->calls);
	vector_fini(&calls->counts);
	free(calls->page);
	free(calls);
}

static bool choose_tasks(struct kernel_calls *calls, const struct target *target,
			 struct error *error)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	CLEANUP(vector_fini) id_list tids = { 0 };
	struct error ignored;

	/* Reading the buffers would otherwise fill them. Before Linux 5.7 it does. */
	if (target->kind == TARGET_SYSTEM) {
		buffer_printf(&text, "%d\n", getpid());
		instance_write(&calls->instance, "set_ftrace_notrace_pid", buffer_text(&text),
			       &ignored);
		return true;
	}
	vector_for_each(task, &target->tasks)
		if (target->kind == TARGET_THREADS || !procfs_list_threads(*task, &tids))
			vector_push(&tids, *task);
	vector_for_each(tid, &tids)
		buffer_printf(&text, "%" PRIu32 "\n", *tid);
	return (target->kind == TARGET_THREADS ||
		instance_write(&calls->instance, "options/function-fork", "1", error)) &&
	       instance_write(&calls->instance, "set_ftrace_pid", buffer_text(&text), error);
}

static bool open_buffers(struct kernel_calls *calls, const struct target *target,
			 struct error *error)
{
	CLEANUP(vector_fini) id_list cpus = { 0 };

	machine_list_cpus(&cpus);

	const uint64_t size =
		MIN(BUFFER_SIZE_LIMIT, kernel_memory_spare() / MEMORY_SHARE / MAX(cpus.count, 1));

	if (!resize_buffers(calls, MAX(size / 1024, LEAST_BUFFER_KB), error) ||
	    !instance_write(&calls->instance, "current_tracer", "function", error))
		return false;
	vector_for_each(cpu, target->cpus.count ? &target->cpus : &cpus) {
		AUTO_FREE char *file = xasprintf("per_cpu/cpu%" PRIu32 "/trace_pipe_raw", *cpu);
		const int fd = instance_open(&calls->instance, file, O_RDONLY | O_NONBLOCK, error);

		if (fd < 0)
			return false;
		vector_push(&calls->buffers, (struct cpu_buffer){ *cpu, fd });
	}
	return true;
}

static struct frame locate(struct image_store *images, uint64_t address, uint32_t flags)
{
	struct frame frame = { .flags = flags | FRAME_IN_KERNEL };

	frame.image = image_store_locate_kernel(images, address, &frame.offset);
	return frame;
}

static void add_watched(const struct kernel_calls *calls, struct image_store *images,
			struct edges *edges)
{
	CLEANUP(string_set_fini) struct string_set names = { 0 };
	CLEANUP(buffer_fini) struct buffer symbols = { 0 };
	struct kallsyms_line line;
	struct error ignored;

	if (!list_functions(calls->instance.path, "set_ftrace_filter", &names) ||
	    !read_text("/proc", "kallsyms", LIST_SIZE_LIMIT, &symbols, &ignored))
		return;

	const string_id watched_count = string_set_count(&names);

	for (struct cursor text = cursor_over(symbols.bytes, symbols.size);
	     kallsyms_next(&text, &line);)
		if (line.address && kallsyms_is_function(&line) &&
		    string_set_intern_bytes(&names, line.name, line.name_length) < watched_count)
			edges_add(edges,
				  &(struct counted_edge){ .callee = locate(images, line.address, 0),
							  .counter = calls->counter,
							  .pid = UINT32_MAX },
				  0);
}

bool kernel_calls_start(struct kernel_calls *calls, const struct target *target,
			struct image_store *images, struct edges *edges, struct error *error)
{
	if (calls->glob)
		add_watched(calls, images, edges);
	return choose_tasks(calls, target, error) && open_buffers(calls, target, error) &&
	       instance_write(&calls->instance, "tracing_on", "1", error);
}

void kernel_calls_stop(struct kernel_calls *calls)
{
	struct error ignored;

	instance_write(&calls->instance, "tracing_on", "0", &ignored);
}

static uint64_t read_field(struct cursor entry, struct field field)
{
	cursor_skip(&entry, field.offset);
	return cursor_word(&entry, field.size);
}

static void count_entry(struct kernel_calls *calls, struct cursor entry)
{
	const struct call call = { read_field(entry, calls->callee),
				   read_field(entry, calls->caller),
				   read_field(entry, calls->tid) };
	const uint32_t index = key_set_intern(&calls->calls, &call, sizeof call);

	vector_extend_to(&calls->counts, index + 1u);
	calls->counts.items[index]++;
}

static void count_page(struct kernel_calls *calls, struct cursor page)
{
	page.big_endian = HOST_IS_BIG_ENDIAN;
	cursor_u64(&page); /* the time */
	page = cursor_take(&page, cursor_word(&page, calls->callee.size) & COMMIT_SIZE_MASK);
	while (cursor_left(&page)) {
		const uint32_t head = cursor_u32(&page);
		const uint32_t type =
			page.big_endian ? head >> DELTA_BITS : head & ((1u << TYPE_BITS) - 1);

		if (type > TYPE_PADDING)
			cursor_u32(&page);
		else if (type == TYPE_PADDING)
			cursor_skip(&page, cursor_u32(&page) - ENTRY_WORD);
		else if (type == TYPE_SIZED)
			count_entry(calls, cursor_take(&page, cursor_u32(&page) - ENTRY_WORD));
		else
			count_entry(calls, cursor_take(&page, type * ENTRY_WORD));
	}
}

static void read_buffer(struct kernel_calls *calls, int fd)
{
	/* A busy CPU never runs dry, but this much is all that it held at the start. */
	for (uint64_t pages = calls->buffer_size / calls->page_size * 2; pages; pages--) {
		const ssize_t size = read(fd, calls->page, calls->page_size);

		if (size <= 0)
			return;
		count_page(calls, cursor_over(calls->page, (size_t)size));
	}
}

void kernel_calls_collect(struct kernel_calls *calls, struct tasks *tasks, struct edges *edges)
{
	vector_for_each(buffer, &calls->buffers)
		read_buffer(calls, buffer->fd);
	for (uint32_t i = 0; i < calls->counts.count; i++) {
		const struct call *call = key_set_at(&calls->calls, i, sizeof *call);
		const struct thread *thread = map_get_pointer(&tasks->threads, call->tid);
		const struct counted_edge edge = {
			.caller = locate(tasks->images, call->caller, FRAME_IS_RETURN),
			.callee = locate(tasks->images, call->callee, 0),
			.counter = calls->counter,
			.pid = thread ? thread->process->pid : (uint32_t)call->tid,
			.comm = thread ? thread->comm : 0,
		};

		if (call->callee)
			edges_add(edges, &edge, calls->counts.items[i]);
	}
	key_set_fini(&calls->calls);
	calls->counts.count = 0;
}

uint64_t kernel_calls_lost(const struct kernel_calls *calls)
{
	uint64_t lost = 0;

	vector_for_each(buffer, &calls->buffers) {
		CLEANUP(buffer_fini) struct buffer stats = { 0 };
		AUTO_FREE char *file = xasprintf("per_cpu/cpu%" PRIu32 "/stats", buffer->cpu);
		struct error ignored;

		read_text(calls->instance.path, file, SMALL_FILE_SIZE_LIMIT, &stats, &ignored);
		lost += number_after(buffer_text(&stats), "\noverrun:") +
			number_after(buffer_text(&stats), "commit overrun:") +
			number_after(buffer_text(&stats), "dropped events:");
	}
	return lost;
}
