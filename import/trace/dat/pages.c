/*
 * The layout is that of kernel/trace/ring_buffer.c, which a trace's header_event sums up.
 * libtraceevent's kbuffer reads it too, but trusts each length: a bad one makes it loop forever.
 */
#include "import/trace/dat/pages.h"

enum {
	READ_SIZE = 256 * 1024,
	/* So much is allowed to a chunk however many CPUs share the memory. */
	CHUNK_PAGES = 10,
	USUAL_RATIO_LIMIT = 64,

	DELTA_BITS = 27,
	TYPE_BITS = 5,
	TYPE_SIZED = 0, /* the types up to the next one are a size in words */
	TYPE_PADDING = 29,
	TYPE_TIME_EXTEND = 30,
	TYPE_TIME_STAMP = 31,
	STAMP_BITS = 59,
	ENTRY_WORD = 4,

	COMMIT_SIZE_MASK = (1 << 27) - 1,
	COMMIT_LOSS_COUNTED = 1 << 30,
};

#define COMMIT_HAS_LOSS (UINT32_C(1) << 31)

void dat_pages_init(struct dat_pages *pages, struct dat_file *file, const struct dat_stream *stream)
{
	*pages = (struct dat_pages){
		.file = file,
		.stream = *stream,
		.room = DAT_PART_LIMIT / file->streams.count,
		.next_offset = stream->offset,
		.later_pages = cursor_over(NULL, 0),
		.entries = cursor_over(NULL, 0),
	};
	pages->room = MAX(pages->room, (size_t)MIN(stream->size * USUAL_RATIO_LIMIT,
						   (uint64_t)CHUNK_PAGES * stream->page_size));
}

void dat_pages_fini(struct dat_pages *pages)
{
	buffer_fini(&pages->pages);
}

uint64_t dat_pages_offset(const struct dat_pages *pages)
{
	const size_t passed = pages->pages.size - cursor_left(&pages->later_pages);

	if (pages->stream.is_chunked || !passed)
		return pages->pages_offset;
	return pages->pages_offset +
	       (passed - 1) / pages->stream.page_size * pages->stream.page_size;
}

static enum dat_step end_stream(struct dat_pages *pages, bool is_whole)
{
	pages->has_ended = true;
	return pages->stream.is_cut ? DAT_CUT : is_whole ? DAT_END : DAT_DAMAGE;
}

static enum dat_step read_chunk(struct dat_pages *pages)
{
	struct dat_file *file = pages->file;

	if (pages->next_offset == pages->stream.offset) {
		struct cursor count = dat_take(file, file->input, sizeof(uint32_t));

		pages->chunks_left = cursor_u32(&count);
	}
	if (!pages->chunks_left)
		return end_stream(pages, true);
	pages->chunks_left--;

	const uint64_t start = input_offset(file->input);
	const bool is_read = dat_decompress(file, pages->room, &pages->pages);

	/* The size leaves out the count of chunks. */
	pages->next_offset = input_offset(file->input);
	if (pages->next_offset - pages->stream.offset > pages->stream.size + sizeof(uint32_t) ||
	    pages->next_offset - start <= 2 * sizeof(uint32_t)) {
		buffer_clear(&pages->pages);
		return end_stream(pages, false);
	}
	return is_read ? DAT_ENTRY : DAT_DAMAGE;
}

static enum dat_step read_plain(struct dat_pages *pages)
{
	const uint32_t page_size = pages->stream.page_size;
	const uint64_t left = pages->stream.size - (pages->next_offset - pages->stream.offset);
	const uint64_t size = MIN(left, MAX(READ_SIZE / page_size, 1) * page_size);
	const struct cursor bytes = dat_take(pages->file, pages->file->input, size);

	if (!size || bytes.failed)
		return end_stream(pages, !size);
	buffer_append(&pages->pages, bytes.at, cursor_left(&bytes));
	pages->next_offset += size;
	return DAT_ENTRY;
}

/* DAT_ENTRY means that there are more pages. */
static enum dat_step read_pages(struct dat_pages *pages)
{
	enum dat_step step;

	if (pages->has_ended)
		return DAT_END;
	buffer_clear(&pages->pages);
	pages->pages_offset = pages->next_offset;
	if (!input_seek(pages->file->input, pages->next_offset))
		step = end_stream(pages, false);
	else
		step = pages->stream.is_chunked ? read_chunk(pages) : read_plain(pages);
	pages->later_pages = cursor_over(pages->pages.bytes, pages->pages.size);
	pages->later_pages.big_endian = pages->file->big_endian;
	return step;
}

/* DAT_ENTRY means that there is nothing to tell. */
static enum dat_step open_page(struct dat_pages *pages)
{
	const size_t size = MIN(cursor_left(&pages->later_pages), pages->stream.page_size);
	const bool is_cut = size < pages->stream.page_size && pages->stream.is_cut;
	struct cursor page = cursor_take(&pages->later_pages, size);
	const uint64_t time = cursor_u64(&page);
	const uint64_t commit = cursor_word(&page, pages->file->word_size);
	const size_t used = commit & COMMIT_SIZE_MASK;

	if (page.failed || (used > cursor_left(&page) && !is_cut))
		return is_cut ? DAT_ENTRY : DAT_DAMAGE;
	pages->entries = cursor_take(&page, MIN(used, cursor_left(&page)));
	pages->time = time;
	if (!(commit & COMMIT_HAS_LOSS))
		return DAT_ENTRY;
	pages->lost = commit & COMMIT_LOSS_COUNTED ? cursor_word(&page, pages->file->word_size) : 0;
	return DAT_LOSS;
}

/* False if it only moved the time, or was padding. */
static bool read_entry(struct dat_pages *pages)
{
	struct cursor *entries = &pages->entries;
	const uint32_t head = cursor_u32(entries);
	const uint32_t type = entries->big_endian ? head >> DELTA_BITS : head % (1u << TYPE_BITS);
	const uint32_t delta = entries->big_endian ? head % (1u << DELTA_BITS) : head >> TYPE_BITS;
	uint64_t size = type * ENTRY_WORD;

	if (UNLIKELY(type == TYPE_PADDING && !delta)) {
		cursor_skip(entries, cursor_left(entries));
		return false;
	}
	if (UNLIKELY(type >= TYPE_TIME_EXTEND)) {
		const uint64_t time = (uint64_t)cursor_u32(entries) << DELTA_BITS | delta;

		pages->time = type == TYPE_TIME_EXTEND
				      ? pages->time + time
				      : pages->time >> STAMP_BITS << STAMP_BITS | time;
		return false;
	}
	/* This size counts itself. */
	if (type == TYPE_SIZED || type == TYPE_PADDING)
		size = ((uint64_t)cursor_u32(entries) - 1) / ENTRY_WORD * ENTRY_WORD;
	pages->time += delta;
	pages->entry = cursor_take(entries, size);
	return type != TYPE_PADDING;
}

enum dat_step dat_pages_next(struct dat_pages *pages)
{
	for (enum dat_step step = DAT_ENTRY;;) {
		if (LIKELY(cursor_left(&pages->entries))) {
			const bool is_entry = read_entry(pages);

			if (LIKELY(!pages->entries.failed)) {
				if (is_entry)
					return DAT_ENTRY;
			} else if (!pages->stream.is_cut || cursor_left(&pages->later_pages)) {
				return DAT_DAMAGE;
			}
		} else {
			step = cursor_left(&pages->later_pages) ? open_page(pages)
								: read_pages(pages);
		}
		if (step != DAT_ENTRY)
			return step;
	}
}
