#include "import/trace/dat/file.h"

#include "libsample/trace.h"

#include <inttypes.h>

enum {
	SECTION_HEADER_SIZE = 16,
	SECTION_COMPRESSED = 1,
	OPTIONS_SECTION_LIMIT = 1024,
	OPTIONS_SIZE_LIMIT = 16 * 1024 * 1024, /* of them all */
};

struct section {
	unsigned id;
	bool is_compressed;
	uint64_t size;
};

/* What the options say, beyond what goes straight into the file. */
struct contents {
	uint64_t offsets[DAT_OPTION_COMMS + 1]; /* of each part's section, or 0 */
	bool has_pages;
	bool has_text;
};

static bool read_section_header(struct dat_file *file, uint64_t offset, struct section *section)
{
	if (!input_seek(file->input, offset))
		return false;

	struct cursor header = dat_take(file, file->input, SECTION_HEADER_SIZE);

	section->id = cursor_u16(&header);
	section->is_compressed = cursor_u16(&header) & SECTION_COMPRESSED;
	cursor_skip(&header, sizeof(uint32_t));
	section->size = cursor_u64(&header);
	return !header.failed;
}

bool dat_read_section(struct dat_file *file, uint64_t offset, unsigned id, struct buffer *content)
{
	struct section section;

	if (!read_section_header(file, offset, &section) || section.id != id)
		return false;
	if (section.is_compressed)
		return dat_decompress(file, DAT_PART_LIMIT, content);

	const struct cursor bytes = dat_take(file, file->input, section.size);

	buffer_clear(content);
	buffer_append(content, bytes.at, cursor_left(&bytes));
	return !bytes.failed;
}

static void read_buffer_option(struct dat_file *file, struct cursor data)
{
	struct section section;
	const bool is_chunked = read_section_header(file, cursor_u64(&data), &section)
					? section.is_compressed
					: file->compression != DAT_PLAIN;

	cursor_string(&data); /* the instance's name */
	cursor_string(&data); /* its clock */

	const uint32_t page_size = cursor_u32(&data);

	for (uint32_t left = cursor_u32(&data); left && !data.failed; left--) {
		struct dat_stream stream = { cursor_u32(&data), page_size,
					     .is_chunked = is_chunked };

		stream.offset = cursor_u64(&data);
		stream.size = cursor_u64(&data);
		dat_add_stream(file, stream);
	}
}

/* Gives the offset of the next such section, or 0. */
static bool read_options(struct dat_file *file, struct cursor options, struct contents *contents,
			 uint64_t *next)
{
	for (;;) {
		const unsigned id = cursor_u16(&options);
		struct cursor data = cursor_take(&options, cursor_u32(&options));

		if (options.failed)
			return false;
		if (id == DAT_OPTION_DONE) {
			*next = cursor_u64(&data);
			return true;
		}
		contents->has_pages |= id == DAT_OPTION_BUFFER;
		contents->has_text |= id == DAT_OPTION_TEXT_BUFFER;
		if (id == DAT_OPTION_BUFFER)
			read_buffer_option(file, data);
		else if (id >= DAT_OPTION_HEADERS && id <= DAT_OPTION_COMMS)
			contents->offsets[id] = cursor_u64(&data);
		else
			dat_read_option(file, id, data);
	}
}

static bool read_all_options(struct dat_file *file, uint64_t offset, struct contents *contents)
{
	CLEANUP(buffer_fini) struct buffer content = { 0 };
	size_t total = 0;

	for (unsigned count = 0; offset; count++) {
		if (count == OPTIONS_SECTION_LIMIT ||
		    !dat_read_section(file, offset, DAT_OPTION_DONE, &content) ||
		    (total += content.size) > OPTIONS_SIZE_LIMIT)
			return false;

		struct cursor options = cursor_over(content.bytes, content.size);

		options.big_endian = file->big_endian;
		if (!read_options(file, options, contents, &offset))
			return false;
	}
	return true;
}

/* Finds the end of one CPU's chunks. False if the file ends first. */
static bool skip_chunks(struct dat_file *file, uint64_t *offset)
{
	input_seek(file->input, *offset);

	struct cursor count = dat_take(file, file->input, sizeof(uint32_t));

	for (uint32_t left = cursor_u32(&count); left; left--) {
		struct cursor sizes = dat_take(file, file->input, 2 * sizeof(uint32_t));

		if (sizes.failed || !input_skip(file->input, cursor_u32(&sizes)))
			return false;
	}
	*offset = input_offset(file->input);
	return !count.failed;
}

/* The same for plain pages: the next CPU's begin where the time goes back. */
static bool skip_pages(struct dat_file *file, uint64_t *offset, uint64_t end)
{
	for (uint64_t latest = 0; *offset < end; *offset += file->page_size) {
		input_seek(file->input, *offset);

		struct cursor page = dat_take(file, file->input, file->page_size);
		const uint64_t time = cursor_u64(&page);

		if (page.failed)
			return false;
		if (time < latest)
			break;
		latest = time;
	}
	return true;
}

/* Each CPU's data starts on a page of its own, in the order of the CPUs. */
static void recover_streams(struct dat_file *file, uint64_t offset, const struct section *section)
{
	const uint64_t file_size = input_size(file->input);
	const uint64_t end = section->size && section->size < file_size - offset
				     ? offset + section->size
				     : file_size;

	uint32_t cpu = 0;

	for (; cpu < TRACE_CPU_LIMIT; cpu++) {
		offset += (file->page_size - offset % file->page_size) % file->page_size;
		if (offset >= end)
			break;

		struct dat_stream stream = { cpu, file->page_size, offset, 0,
					     section->is_compressed };

		stream.is_cut = !(section->is_compressed ? skip_chunks(file, &offset)
							 : skip_pages(file, &offset, end));
		if (stream.is_cut)
			offset = end;
		stream.size = offset - stream.offset;
		dat_add_stream(file, stream);
	}
	/* What ran on the CPUs that are missing is unknown throughout. */
	for (; end == file_size && cpu < MIN(file->cpu_count, TRACE_CPU_LIMIT); cpu++)
		dat_add_stream(file, (struct dat_stream){ cpu, file->page_size, file_size, 1 });
}

/* The options that list the pages come last, so a cut file lacks them. Sections lie end to end. */
static void recover_sections(struct dat_file *file, uint64_t offset, struct contents *contents)
{
	const uint64_t file_size = input_size(file->input);
	const bool needs_pages = !contents->has_pages;
	struct section section;

	while (read_section_header(file, offset, &section)) {
		if (section.id >= DAT_OPTION_HEADERS && section.id <= DAT_OPTION_COMMS)
			contents->offsets[section.id] = offset;
		offset += SECTION_HEADER_SIZE;
		if (section.id == DAT_OPTION_BUFFER && needs_pages) {
			recover_streams(file, offset, &section);
			contents->has_pages = true;
		}
		if (!section.size || section.size > file_size - offset)
			break;
		offset += section.size;
	}
	event_queue_add_warning(
		file->notices,
		"%s: the trace is cut or damaged in its options, at or before offset %" PRIu64
		"; it is read as far as it goes, and its CPUs may be numbered wrongly",
		input_name(file->input), file_size);
}

static bool read_part(struct dat_file *file, const struct contents *contents, unsigned id,
		      bool (*read)(struct dat_file *file, struct input *part))
{
	CLEANUP(buffer_fini) struct buffer content = { 0 };

	if (!contents->offsets[id])
		return true;
	if (!dat_read_section(file, contents->offsets[id], id, &content))
		return false;

	CLEANUP(input_freep) struct input *part = input_over(content.bytes, content.size, "");

	return read(file, part);
}

bool dat_read_version_7(struct dat_file *file, struct error *error)
{
	struct cursor start = dat_take(file, file->input, sizeof(uint64_t));
	const uint64_t first_options = cursor_u64(&start),
		       first_section = input_offset(file->input);
	struct contents contents = { 0 };

	if (start.failed)
		return dat_fail(file, "header", error);
	if (!first_options || !read_all_options(file, first_options, &contents)) {
		recover_sections(file, first_section, &contents);
		if (!contents.has_pages)
			return dat_fail(file, "sections before the events", error);
	}
	if (contents.has_text && !contents.has_pages)
		return dat_refuse_latency_text(file, error);
	if (!read_part(file, &contents, DAT_OPTION_HEADERS, dat_read_headers))
		return dat_fail(file, "header", error);
	if (!read_part(file, &contents, DAT_OPTION_FTRACE_FORMATS, dat_read_ftrace_formats) ||
	    !read_part(file, &contents, DAT_OPTION_FORMATS, dat_read_formats))
		return dat_fail(file, "event formats", error);
	if (!read_part(file, &contents, DAT_OPTION_COMMS, dat_read_comms))
		event_queue_add_warning(
			file->notices, "%s: the task names at offset %" PRIu64 " are damaged",
			input_name(file->input), contents.offsets[DAT_OPTION_COMMS]);
	file->kallsyms_offset = contents.offsets[DAT_OPTION_KALLSYMS];
	return true;
}
