/* The trace.dat around the made-up events. The tests have trace-cmd check it. */
#include <config.h>

#include "base/text.h"
#include "tests/trace/synthetic.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

enum {
	PAGE_SIZE = 4096,
	CHUNK_SIZE = 10 * PAGE_SIZE,
	PAGE_RESERVE = 48, /* for its header, the entry's headers and the count of lost events */
	DELTA_BITS = 27,
	LONGEST_SHORT_ENTRY = 28 * 4,
	TIME_EXTEND = 30,
	OPTION_BUFFER = 3,
	OPTION_UNAME = 5,
	OPTION_CPU_COUNT = 8,
	FIRST_PART = 16,
	PART_COUNT = 6,
	SECTION_HEADER_SIZE = 16,
};

/* A buffer that knows its byte order. */
struct out {
	const struct trace_writer *writer;
	struct buffer bytes;
};

static void out_fini(struct out *out)
{
	buffer_fini(&out->bytes);
}

static void put(struct out *out, uint64_t value, unsigned size)
{
	synthetic_append_number(out->writer, &out->bytes, value, size);
}

static void put_at(struct out *out, size_t offset, uint64_t value)
{
	const size_t size = out->bytes.size;

	out->bytes.size = offset;
	put(out, value, 8);
	out->bytes.size = size;
}

static void put_string(struct out *out, const char *text)
{
	buffer_append(&out->bytes, text, strlen(text) + 1);
}

/* Empties `content`. */
static void put_sized(struct out *out, struct buffer *content, unsigned width)
{
	put(out, content->size, width);
	buffer_append(&out->bytes, content->bytes, content->size);
	buffer_clear(content);
}

static void pad_to_page(struct buffer *bytes)
{
	while (bytes->size % PAGE_SIZE)
		buffer_append_byte(bytes, 0);
}

static void put_compressed(struct out *out, const uint8_t *bytes, size_t size)
{
	CLEANUP(buffer_fini) struct buffer packed = { 0 };
	uLongf packed_size = 2 * size + PAGE_SIZE;
	uint8_t *room = buffer_reserve(&packed, packed_size);

	if (text_equal(out->writer->compression, "zlib"))
		compress(room, &packed_size, bytes, size);
	else
#ifdef HAVE_ZSTD
		packed_size = ZSTD_compress(room, packed_size, bytes, size, 1);
#else
		abort();
#endif
	put(out, packed_size, 4);
	put(out, size, 4);
	buffer_append(&out->bytes, room, packed_size);
}

static void close_page(const struct trace_writer *writer, struct synthetic_cpu *cpu)
{
	if (!cpu->entries.size)
		return;
	synthetic_append_number(writer, &cpu->pages, cpu->page_time, 8);
	synthetic_append_number(writer, &cpu->pages, cpu->entries.size | (cpu->lost ? 3u << 30 : 0),
				writer->word_size);
	buffer_append(&cpu->pages, cpu->entries.bytes, cpu->entries.size);
	synthetic_append_number(writer, &cpu->pages, cpu->lost, writer->word_size);
	pad_to_page(&cpu->pages);
	buffer_clear(&cpu->entries);
}

static void add_entry_header(const struct trace_writer *writer, struct buffer *entries,
			     uint64_t type, uint64_t delta)
{
	delta %= 1 << DELTA_BITS;
	synthetic_append_number(writer, entries,
				writer->big_endian ? type << DELTA_BITS | delta : delta << 5 | type,
				4);
}

void trace_writer_add(struct trace_writer *writer, const struct synthetic_event *event)
{
	CLEANUP(buffer_fini) struct buffer record = { 0 };
	struct synthetic_cpu *cpu = &writer->cpus[event->cpu];

	if (!writer->version) {
		synthetic_print(event, writer->word_size);
		return;
	}
	synthetic_append_record(writer, event, &record);
	if (event->lost_before || cpu->entries.size + record.size + PAGE_RESERVE > PAGE_SIZE)
		close_page(writer, cpu);
	if (!cpu->entries.size) {
		cpu->time = cpu->page_time = event->time;
		cpu->lost = event->lost_before;
	}

	uint64_t delta = event->time - cpu->time;

	if (delta >> DELTA_BITS) {
		add_entry_header(writer, &cpu->entries, TIME_EXTEND, delta);
		synthetic_append_number(writer, &cpu->entries, delta >> DELTA_BITS, 4);
		delta = 0;
	}
	add_entry_header(writer, &cpu->entries,
			 record.size > LONGEST_SHORT_ENTRY ? 0 : record.size / 4, delta);
	if (record.size > LONGEST_SHORT_ENTRY)
		synthetic_append_number(writer, &cpu->entries, record.size + 4, 4);
	buffer_append(&cpu->entries, record.bytes, record.size);
	cpu->time = event->time;
}

static void put_formats(struct out *out, enum synthetic_type first, enum synthetic_type end)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	put(out, end - first, 4);
	for (enum synthetic_type type = first; type < end; type++) {
		synthetic_append_format(out->writer, type, &text);
		put_sized(out, &text, 8);
	}
}

/* The headers, both lists of formats, the symbols, trace_printk()'s formats and the task names. */
static void make_parts(struct out parts[PART_COUNT], uint32_t first_tid, uint32_t thread_count)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	const unsigned word = parts->writer->word_size;

	put_string(&parts[0], "header_page");
	buffer_printf(&text,
		      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		      "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
		      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		      "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
		      word, 8 + word, PAGE_SIZE - 8 - word);
	put_sized(&parts[0], &text, 8);
	put_string(&parts[0], "header_event");
	buffer_append_text(&text, "# compressed entry header\n");
	put_sized(&parts[0], &text, 8);
	put_formats(&parts[1], GRAPH_ENTRY, SCHED_SWITCH);
	put(&parts[2], 1, 4);
	put_string(&parts[2], "sched");
	put_formats(&parts[2], SCHED_SWITCH, SYNTHETIC_TYPE_COUNT);
	for (unsigned i = 0; i <= FUNCTION_COUNT; i++)
		buffer_printf(&text, "%08x T function_%u\n", FIRST_FUNCTION + i * FUNCTION_SIZE, i);
	put_sized(&parts[3], &text, 4);
	put_sized(&parts[4], &text, 4);
	for (uint32_t tid = first_tid; tid < first_tid + thread_count; tid++)
		buffer_printf(&text, "%u %s\n", tid, synthetic_comm(tid).text);
	put_sized(&parts[5], &text, 8);
}

static void put_uname(struct out *out)
{
	const char *uname =
		out->writer->word_size == 4 ? "Linux test 6.1.0 armv7l" : "Linux test 6.1.0 x86_64";

	put(out, OPTION_UNAME, 2);
	put(out, strlen(uname) + 1, 4);
	put_string(out, uname);
}

/* Appends each CPU's offset and size to `table`. */
static void put_pages(struct out *file, struct out *table)
{
	const struct trace_writer *writer = file->writer;

	for (unsigned cpu = 0; cpu < CPU_COUNT; cpu++) {
		const struct buffer *pages = &writer->cpus[cpu].pages;

		pad_to_page(&file->bytes);
		if (writer->version == 7)
			put(table, cpu, 4);
		put(table, file->bytes.size, 8);
		if (writer->compression)
			put(file, (pages->size + CHUNK_SIZE - 1) / CHUNK_SIZE, 4);

		const size_t start = file->bytes.size;

		for (size_t at = 0; writer->compression && at < pages->size; at += CHUNK_SIZE)
			put_compressed(file, pages->bytes + at, MIN(pages->size - at, CHUNK_SIZE));
		if (!writer->compression)
			buffer_append(&file->bytes, pages->bytes, pages->size);
		put(table, file->bytes.size - start, 8);
	}
}

static void put_version_6(struct out *file, const struct out *parts)
{
	CLEANUP(out_fini) struct out table = { file->writer };

	for (size_t i = 0; i < PART_COUNT; i++)
		buffer_append(&file->bytes, parts[i].bytes.bytes, parts[i].bytes.size);
	put(file, CPU_COUNT, 4);
	put_string(file, "options  ");
	put_uname(file);
	put(file, 0, 2);
	put_string(file, "flyrecord");

	const size_t table_offset = file->bytes.size;

	for (unsigned i = 0; i < 2 * CPU_COUNT; i++)
		put(file, 0, 8);
	put_pages(file, &table);
	memcpy(file->bytes.bytes + table_offset, table.bytes.bytes, table.bytes.size);
}

static size_t begin_section(struct out *file, unsigned id, bool compressed)
{
	put(file, id, 2);
	put(file, compressed, 2);
	put(file, 0, 4);
	put(file, 0, 8);
	return file->bytes.size - SECTION_HEADER_SIZE;
}

static void end_section(struct out *file, size_t offset)
{
	put_at(file, offset + 8, file->bytes.size - offset - SECTION_HEADER_SIZE);
}

/* `link` is where the offset of these options belongs. Returns the same for the next ones. */
static size_t put_options(struct out *file, struct out *options, size_t link)
{
	const size_t offset = begin_section(file, 0, false);

	put(options, 0, 2);
	put(options, 8, 4);
	put(options, 0, 8);
	buffer_append(&file->bytes, options->bytes.bytes, options->bytes.size);
	buffer_clear(&options->bytes);
	end_section(file, offset);
	put_at(file, link, offset);
	return file->bytes.size - 8;
}

static void put_version_7(struct out *file, const struct out *parts)
{
	const char *compression = file->writer->compression;
	CLEANUP(out_fini) struct out options = { file->writer };
	CLEANUP(out_fini) struct out table = { file->writer };

	put_string(file, compression ? compression : "none");
	put_string(file, "");

	size_t link = file->bytes.size, offset;

	put(file, 0, 8);
	for (unsigned i = 0; i < PART_COUNT; i++) {
		offset = begin_section(file, FIRST_PART + i, compression);
		if (compression)
			put_compressed(file, parts[i].bytes.bytes, parts[i].bytes.size);
		else
			buffer_append(&file->bytes, parts[i].bytes.bytes, parts[i].bytes.size);
		end_section(file, offset);
		put(&options, FIRST_PART + i, 2);
		put(&options, 8, 4);
		put(&options, offset, 8);
	}
	put_uname(&options);
	put(&options, OPTION_CPU_COUNT, 2);
	put(&options, 4, 4);
	put(&options, CPU_COUNT, 4);
	link = put_options(file, &options, link);

	offset = begin_section(file, OPTION_BUFFER, compression);
	put(&table, offset, 8);
	put_string(&table, "");
	put_string(&table, "local");
	put(&table, PAGE_SIZE, 4);
	put(&table, CPU_COUNT, 4);
	put_pages(file, &table);
	end_section(file, offset);
	put(&options, OPTION_BUFFER, 2);
	put_sized(&options, &table.bytes, 4);
	put_options(file, &options, link);
}

void trace_writer_finish(struct trace_writer *writer, uint32_t first_tid, uint32_t thread_count)
{
	CLEANUP(out_fini) struct out file = { writer };
	struct out parts[PART_COUNT];

	if (!writer->version)
		return;
	for (size_t i = 0; i < CPU_COUNT; i++)
		close_page(writer, &writer->cpus[i]);
	for (size_t i = 0; i < PART_COUNT; i++)
		parts[i] = (struct out){ writer };
	make_parts(parts, first_tid, thread_count);
	buffer_printf(&file.bytes, "\x17\x08\x44tracing%u%c%c%c", writer->version, 0,
		      (char)writer->big_endian, (char)writer->word_size);
	put(&file, PAGE_SIZE, 4);
	(writer->version == 6 ? put_version_6 : put_version_7)(&file, parts);
	fwrite(file.bytes.bytes, 1, file.bytes.size, stdout);
	for (size_t i = 0; i < PART_COUNT; i++)
		out_fini(&parts[i]);
}
