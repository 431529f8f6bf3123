#include "import/trace/dat/file.h"

#include "base/text.h"
#include "libsample/trace.h"

#include <inttypes.h>

typedef VECTOR(uint64_t) offset_list;

static bool skip_sized(struct dat_file *file)
{
	struct cursor size = dat_take(file, file->input, sizeof(uint32_t));

	return !size.failed &&
	       input_seek(file->input, input_offset(file->input) + cursor_u32(&size));
}

static bool take_word(struct dat_file *file, const char *word)
{
	struct cursor ahead = input_peek(file->input, strlen(word) + 1);

	return text_equal(cursor_string(&ahead), word) && input_skip(file->input, strlen(word) + 1);
}

static bool read_options(struct dat_file *file, offset_list *instances)
{
	for (;;) {
		struct cursor head = dat_take(file, file->input, sizeof(uint16_t));
		const unsigned id = cursor_u16(&head);

		if (id == DAT_OPTION_DONE)
			return !head.failed;

		struct cursor data = dat_take_sized(file, file->input, sizeof(uint32_t));

		if (data.failed)
			return false;
		if (id == DAT_OPTION_BUFFER && instances->count < TRACE_CPU_LIMIT)
			vector_push(instances, cursor_u64(&data));
		else
			dat_read_option(file, id, data);
	}
}

static bool read_cpu_table(struct dat_file *file, uint32_t cpu_count)
{
	if (!take_word(file, "flyrecord"))
		return false;

	struct cursor table = dat_take(file, file->input, cpu_count * 2 * sizeof(uint64_t));

	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		struct dat_stream stream = { .cpu = cpu, .page_size = file->page_size };

		stream.offset = cursor_u64(&table);
		stream.size = cursor_u64(&table);
		dat_add_stream(file, stream);
	}
	return !table.failed;
}

/* The clock's name follows the table, in files that have it. */
static void read_clock(struct dat_file *file)
{
	enum {
		CLOCKS_LIMIT = 512
	};
	struct cursor ahead = input_peek(file->input, CLOCKS_LIMIT);

	ahead.big_endian = file->big_endian;

	const uint64_t size = cursor_u64(&ahead);

	if (size < CLOCKS_LIMIT)
		dat_note_clock(file, cursor_take(&ahead, size));
}

bool dat_read_version_6(struct dat_file *file, struct error *error)
{
	CLEANUP(vector_fini) offset_list instances = { 0 };
	struct input *input = file->input;

	if (!dat_read_headers(file, input))
		return dat_fail(file, "header", error);
	if (!dat_read_ftrace_formats(file, input) || !dat_read_formats(file, input))
		return dat_fail(file, "event formats", error);
	file->kallsyms_offset = input_offset(input);
	if (!skip_sized(file))
		return dat_fail(file, "kernel symbols", error);
	if (!skip_sized(file) || !dat_read_comms(file, input))
		return dat_fail(file, "task names", error);

	struct cursor count = dat_take(file, input, sizeof(uint32_t));
	const uint32_t cpu_count = cursor_u32(&count);

	if (take_word(file, "options  ") && !read_options(file, &instances))
		return dat_fail(file, "options", error);
	if (take_word(file, "latency  "))
		return dat_refuse_latency_text(file, error);
	if (cpu_count > TRACE_CPU_LIMIT || !read_cpu_table(file, cpu_count))
		return dat_fail(file, "table of CPUs", error);
	read_clock(file);
	file->cpu_count = cpu_count;
	vector_for_each(offset, &instances) {
		if (input_seek(input, *offset) && read_cpu_table(file, cpu_count))
			continue;
		event_queue_add_warning(file->notices,
					"%s: the ftrace instance at offset %" PRIu64
					" is cut or damaged; it and "
					"any later ones are left out",
					input_name(input), *offset);
		break;
	}
	return true;
}
