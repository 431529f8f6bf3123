#include "libsample/census.h"

#include "libsample/chunk.h"

enum outlook {
	OUTLOOK_OPEN,
	OUTLOOK_WITHIN_LIMIT,
	OUTLOOK_BEYOND_LIMIT,
};

/* By the kind of record that adds to the table. Each frame is defined by a stack. */
struct census {
	size_t sizes[RECORD_PLACE + 1];
};

static size_t count_stacks(struct cursor body)
{
	size_t count = 0;

	for (cursor_varint(&body); cursor_left(&body); count++) {
		if (cursor_varint(&body))
			continue;
		cursor_varint(&body);

		const uint64_t form = cursor_varint(&body);

		cursor_varint(&body);
		if (form & FRAME_HAS_PLACE)
			cursor_varint(&body);
	}
	return count;
}

static enum outlook count_records(struct census *census, struct cursor records)
{
	while (cursor_left(&records)) {
		const uint64_t kind = cursor_varint(&records);
		const struct cursor body = cursor_take(&records, cursor_varint(&records));

		/* Damage ends the reading too. */
		if (body.failed || kind == RECORD_RESET)
			return OUTLOOK_WITHIN_LIMIT;
		if (kind < RECORD_STACK || kind > RECORD_PLACE)
			continue;
		census->sizes[kind] += kind == RECORD_STACK ? count_stacks(body) : 1;
		if (census->sizes[kind] > TABLE_SIZE_LIMIT)
			return OUTLOOK_BEYOND_LIMIT;
	}
	return OUTLOOK_OPEN;
}

static enum outlook count_chunks(struct census *census, struct input *input)
{
	const uint64_t offset = input_offset(input);
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };
	enum outlook outlook = OUTLOOK_OPEN;

	if (offset >= input_size(input))
		return outlook;
	while (outlook == OUTLOOK_OPEN && chunk.type != CHUNK_LAST_RECORDS &&
	       chunk_read(input, &chunk) == CHUNK_READ)
		if (chunk.type == CHUNK_RECORDS || chunk.type == CHUNK_LAST_RECORDS)
			outlook = count_records(
				census, cursor_over(chunk.records.bytes, chunk.records.size));
	input_seek(input, offset);
	return outlook;
}

bool census_passes_limit(struct table_reader *tables, struct cursor records, struct input *input)
{
	struct census census = { {
		[RECORD_STACK] = tables->stacks.count,
		[RECORD_STRING] = tables->strings.count,
		[RECORD_TASK] = tables->tasks.count,
		[RECORD_COUNTER] = tables->counters.count,
		[RECORD_IMAGE] = tables->images.count,
		[RECORD_PLACE] = tables->places.count,
	} };
	enum outlook outlook = count_records(&census, records);

	tables->is_counted = true;
	if (outlook == OUTLOOK_OPEN && input)
		outlook = count_chunks(&census, input);
	return outlook == OUTLOOK_BEYOND_LIMIT;
}
