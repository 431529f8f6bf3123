#include <config.h>

#include "import/trace/dat/file.h"

#include "arch/arch.h"
#include "base/scan.h"
#include "base/text.h"
#include "import/trace/binary/layout.h"
#include "import/trace/dat/reader.h"
#include "import/trace/record.h"
#include "libsample/facts.h"

#include <inttypes.h>
#include <zlib.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

enum {
	STRING_LIMIT = 1024,
	PAGE_SIZE_LEAST = 64,
};

static const char magic[] = "\x17\x08\x44tracing";

bool trace_dat_recognise(struct cursor start)
{
	const uint8_t *bytes = cursor_bytes(&start, strlen(magic));

	return bytes && memcmp(bytes, magic, strlen(magic)) == 0;
}

struct cursor dat_take(const struct dat_file *file, struct input *input, uint64_t size)
{
	struct cursor bytes = cursor_over(NULL, 0);

	if (size <= DAT_PART_LIMIT)
		bytes = input_take(input, (size_t)size);
	else
		cursor_fail(&bytes);
	bytes.big_endian = file->big_endian;
	return bytes;
}

struct cursor dat_take_sized(const struct dat_file *file, struct input *input, unsigned width)
{
	struct cursor size = dat_take(file, input, width);

	return size.failed ? size : dat_take(file, input, cursor_word(&size, width));
}

/* A short string, or NULL. It lasts until the next read. */
static const char *take_string(struct input *input)
{
	struct cursor ahead = input_peek(input, STRING_LIMIT);
	const char *text = cursor_string(&ahead);

	if (ahead.failed)
		return NULL;
	input_consume(input, strlen(text) + 1);
	return text;
}

bool dat_fail(const struct dat_file *file, const char *what, struct error *error)
{
	error_fill(error, 0,
		   "%s: the trace is cut or damaged in its %s, near offset %" PRIu64 " of %" PRIu64,
		   input_name(file->input), what, input_offset(file->input),
		   input_size(file->input));
	return error_remedy(error,
			    "no event can be read without that part, so copy or record it again");
}

bool dat_refuse_latency_text(const struct dat_file *file, struct error *error)
{
	error_fill(error, 0, "%s holds a latency tracer's text, not events",
		   input_name(file->input));
	return error_remedy(error, "read it with: trace-cmd report FILE | cgreport -");
}

static bool inflate_zstd(struct dat_file *file, struct cursor packed, uint8_t *into, size_t size)
{
#ifdef HAVE_ZSTD
	if (!file->zstd && !(file->zstd = ZSTD_createDCtx()))
		memory_exhausted();
	return ZSTD_decompressDCtx(file->zstd, into, size, packed.at, cursor_left(&packed)) == size;
#else
	(void)file, (void)packed, (void)into, (void)size;
	return false;
#endif
}

static bool inflate_zlib(struct cursor packed, uint8_t *into, size_t size)
{
	uLongf got = size;

	return uncompress(into, &got, packed.at, cursor_left(&packed)) == Z_OK && got == size;
}

bool dat_decompress(struct dat_file *file, size_t limit, struct buffer *content)
{
	struct cursor sizes = dat_take(file, file->input, 2 * sizeof(uint32_t));
	const uint32_t packed_size = cursor_u32(&sizes), size = cursor_u32(&sizes);

	buffer_clear(content);
	if (sizes.failed || size > limit)
		return false;

	const struct cursor packed = dat_take(file, file->input, packed_size);

	if (packed.failed)
		return false;

	uint8_t *into = buffer_reserve(content, size);

	if (!(file->compression == DAT_ZSTD ? inflate_zstd(file, packed, into, size)
					    : inflate_zlib(packed, into, size)))
		return false;
	content->size = size;
	return true;
}

/* The recorder's own word size may differ from the kernel's, which only the page header shows. */
bool dat_read_headers(struct dat_file *file, struct input *part)
{
	const char *name = take_string(part);

	if (!name || !text_equal(name, "header_page"))
		return false;

	struct scan page = scan_of_cursor(dat_take_sized(file, part, sizeof(uint64_t))), before;
	uint64_t size;

	if (scan_until(&page, " commit;", &before) && scan_until(&page, "size:", &before) &&
	    scan_decimal(&page, &size))
		file->word_size = size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
	name = take_string(part);
	return name && text_equal(name, "header_event") &&
	       !dat_take_sized(file, part, sizeof(uint64_t)).failed;
}

bool dat_read_ftrace_formats(struct dat_file *file, struct input *part)
{
	struct cursor count = dat_take(file, part, sizeof(uint32_t));

	for (uint32_t left = cursor_u32(&count); left; left--) {
		const struct cursor text = dat_take_sized(file, part, sizeof(uint64_t));
		struct dat_format format = { 0, file->format_texts.size, cursor_left(&text) };

		if (text.failed || format.offset + format.size > DAT_PART_LIMIT)
			return false;
		if (!layout_read_id(text, &format.id))
			continue;
		buffer_append(&file->format_texts, text.at, format.size);
		vector_push(&file->formats, format);
	}
	return !count.failed;
}

/* Each subsystem has a list like ftrace's own. */
bool dat_read_formats(struct dat_file *file, struct input *part)
{
	struct cursor count = dat_take(file, part, sizeof(uint32_t));

	for (uint32_t left = cursor_u32(&count); left; left--)
		if (!take_string(part) || !dat_read_ftrace_formats(file, part))
			return false;
	return !count.failed;
}

bool dat_read_comms(struct dat_file *file, struct input *part)
{
	const struct cursor bytes = dat_take_sized(file, part, sizeof(uint64_t));
	struct scan text = scan_of_cursor(bytes), line;
	uint64_t tid;

	while (scan_until(&text, "\n", &line))
		if (scan_decimal(&line, &tid) && scan_char(&line, ' '))
			map_set(&file->comms, tid,
				scan_intern(line, file->strings, TRACE_NAME_LIMIT));
	return !bytes.failed;
}

/* "Linux HOST RELEASE MACHINE" */
static void read_uname(struct dat_file *file, const char *uname)
{
	static const char *const keys[] = { NULL, FACT_HOST, FACT_KERNEL, FACT_ARCH };
	struct scan text = { uname, uname + strlen(uname) };

	for (size_t i = 0; i < ARRAY_COUNT(keys) && scan_length(text); i++) {
		const struct scan word = scan_word(&text);
		AUTO_FREE char *value = xstrndup(word.at, scan_length(word));
		const struct arch *arch = i + 1 == ARRAY_COUNT(keys) ? arch_by_name(value) : NULL;

		if (keys[i])
			event_queue_add_text(file->notices, keys[i], arch ? arch->name : value);
		scan_spaces(&text);
	}
}

void dat_read_option(struct dat_file *file, unsigned id, struct cursor data)
{
	switch (id) {
	case DAT_OPTION_DATE:
		file->time_offset += (uint64_t)strtoll(cursor_string(&data), NULL, 0) * NS_PER_US;
		break;
	case DAT_OPTION_OFFSET:
		file->time_offset += (uint64_t)strtoll(cursor_string(&data), NULL, 0);
		break;
	case DAT_OPTION_UNAME:
		read_uname(file, cursor_string(&data));
		break;
	case DAT_OPTION_CPU_COUNT:
		file->cpu_count = cursor_u32(&data);
		break;
	case DAT_OPTION_CLOCK:
		dat_note_clock(file, data);
		break;
	case DAT_OPTION_TSC:
		file->time_multiplier = cursor_u32(&data);
		file->time_shift = cursor_u32(&data) % 64;
		break;
	default:
		break;
	}
}

void dat_note_clock(struct dat_file *file, struct cursor clocks)
{
	static const char *const counters[] = { "[counter]", "[uptime]", "[x86-tsc]", "[ppc-tb]" };

	for (size_t i = 0; i < ARRAY_COUNT(counters); i++)
		if (memmem(clocks.at, cursor_left(&clocks), counters[i], strlen(counters[i])))
			file->counts_ticks = true;
}

void dat_add_stream(struct dat_file *file, struct dat_stream stream)
{
	const uint64_t file_size = input_size(file->input);
	const uint64_t room = file_size - MIN(stream.offset, file_size);

	if (!stream.size)
		return;
	stream.is_cut |= stream.size > room;
	stream.size = MIN(stream.size, room);
	/* Streams that overlap would make a small file stand for a huge one. */
	file->streams_size += stream.size;
	if (stream.cpu >= TRACE_CPU_LIMIT || file->streams.count == DAT_STREAM_LIMIT ||
	    stream.page_size < PAGE_SIZE_LEAST || stream.page_size > DAT_PAGE_LIMIT ||
	    file->streams_size > file_size) {
		file->streams_size -= stream.size;
		file->refused_streams++;
		return;
	}
	vector_push(&file->streams, stream);
}

static bool read_compression(struct dat_file *file, struct error *error)
{
	const char *name = take_string(file->input);

	if (!name)
		return dat_fail(file, "header", error);
	if (text_equal(name, "zlib")) {
		file->compression = DAT_ZLIB;
	} else if (text_equal(name, "zstd")) {
		file->compression = DAT_ZSTD;
#ifndef HAVE_ZSTD
		error_fill(error, 0, "%s is compressed with zstd, and this build lacks libzstd",
			   input_name(file->input));
		return error_remedy(error,
				    "install libzstd-dev (libzstd-devel on Fedora) and build "
				    "again, or use 'trace-cmd convert --compression none'");
#endif
	} else if (!text_equal(name, "none")) {
		error_fill(error, 0, "%s has the unknown compression '%.20s'",
			   input_name(file->input), name);
		return error_remedy(error, "use 'trace-cmd convert --compression none'");
	}
	return take_string(file->input) || dat_fail(file, "header", error);
}

static bool read_start(struct dat_file *file, struct error *error)
{
	const char *version =
		input_skip(file->input, strlen(magic)) ? take_string(file->input) : NULL;

	if (!version)
		return dat_fail(file, "header", error);
	if (!text_equal(version, "6") && !text_equal(version, "7")) {
		error_fill(error, 0,
			   "%s is a trace.dat of version '%.20s', and only 6 and 7 are known",
			   input_name(file->input), version);
		return error_remedy(error, "use 'trace-cmd convert --file-version 7'");
	}
	file->version = (unsigned)(*version - '0');

	struct cursor start = input_take(file->input, 2 + sizeof(uint32_t));

	file->big_endian = start.big_endian = cursor_u8(&start);
	file->word_size =
		cursor_u8(&start) == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
	file->page_size = cursor_u32(&start);
	if (start.failed || file->page_size < PAGE_SIZE_LEAST || file->page_size > DAT_PAGE_LIMIT)
		return dat_fail(file, "header", error);
	return file->version == 6 || read_compression(file, error);
}

bool dat_file_read(struct dat_file *file, struct error *error)
{
	if (!input_make_seekable(file->input, error) || !read_start(file, error) ||
	    !(file->version == 6 ? dat_read_version_6 : dat_read_version_7)(file, error))
		return false;
	event_queue_add_number(file->notices, FACT_CPU_COUNT, file->cpu_count);
	event_queue_add_number(file->notices, FACT_PAGE_SIZE, file->page_size);
	event_queue_add_number(file->notices, FACT_WORD_SIZE, file->word_size);
	if (file->counts_ticks && !file->time_multiplier)
		event_queue_add_text(file->notices, FACT_NOTE, TRACE_TICKS_NOTE);
	if (file->refused_streams)
		event_queue_add_warning(
			file->notices,
			"%s: %u entries in its table of CPUs are damaged, and are left out",
			input_name(file->input), file->refused_streams);
	return true;
}

void dat_file_fini(struct dat_file *file)
{
#ifdef HAVE_ZSTD
	ZSTD_freeDCtx(file->zstd);
#endif
	vector_fini(&file->streams);
	vector_fini(&file->formats);
	buffer_fini(&file->format_texts);
	map_fini(&file->comms);
}

bool dat_file_read_kallsyms(struct dat_file *file, struct buffer *text)
{
	if (!file->kallsyms_offset)
		return true;
	if (file->version == 7) {
		if (!dat_read_section(file, file->kallsyms_offset, DAT_OPTION_KALLSYMS, text) ||
		    text->size < sizeof(uint32_t))
			return false;
		/* Its size comes first, and must not join the first line. */
		memset(text->bytes, '\n', sizeof(uint32_t));
		return true;
	}
	if (!input_seek(file->input, file->kallsyms_offset))
		return false;

	const struct cursor bytes = dat_take_sized(file, file->input, sizeof(uint32_t));

	buffer_append(text, bytes.at, cursor_left(&bytes));
	return !bytes.failed;
}
