#include "libsample/perf/fields.h"

enum {
	WORD = sizeof(uint64_t),
	READ_TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	STAMP_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
		       PERF_SAMPLE_CPU | SAMPLE_IDENTIFIER,
	BEFORE_TIME = SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
	BEFORE_ID = BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
};

/* The size of one word for each bit. */
static size_t words(uint64_t bits)
{
	return WORD * (size_t)__builtin_popcountll(bits);
}

static uint64_t word_at(struct cursor body, size_t offset)
{
	cursor_skip(&body, offset);
	return cursor_u64(&body);
}

static uint64_t word_if(struct cursor *body, uint64_t present)
{
	return present ? cursor_u64(body) : 0;
}

static struct cursor take_array(struct cursor *body, uint64_t count, size_t item_size)
{
	return cursor_take(body, MIN(count, RECORD_SIZE_LIMIT) * item_size);
}

uint64_t perf_record_id(const struct perf_record *record, const struct record_layout *any)
{
	const uint64_t type = any->sample_type;

	if (!(type & (SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		return word_at(record->body,
			       type & SAMPLE_IDENTIFIER ? 0 : words(type & BEFORE_ID));
	if (!any->sample_id_all)
		return 0;

	const uint64_t after =
		type & SAMPLE_IDENTIFIER ? 0 : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	return word_at(record->body, cursor_left(&record->body) - WORD - words(type & after));
}

uint64_t perf_record_time(const struct perf_record *record, const struct record_layout *layout)
{
	struct perf_record copy = *record;

	if (!(layout->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		return word_at(record->body, words(layout->sample_type & BEFORE_TIME));
	return perf_record_take_stamp(&copy, layout).time;
}

static void read_task_and_time(struct perf_stamp *stamp, struct cursor *body, uint64_t type)
{
	if (type & PERF_SAMPLE_TID) {
		stamp->pid = cursor_u32(body);
		stamp->tid = cursor_u32(body);
	}
	stamp->time = word_if(body, type & PERF_SAMPLE_TIME);
}

static void read_ids_and_cpu(struct perf_stamp *stamp, struct cursor *body, uint64_t type)
{
	if (type & PERF_SAMPLE_ID)
		stamp->id = cursor_u64(body);
	word_if(body, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		stamp->cpu = cursor_u32(body);
		cursor_u32(body);
	}
}

struct perf_stamp perf_record_take_stamp(struct perf_record *record,
					 const struct record_layout *layout)
{
	const uint64_t type = layout->sample_id_all ? layout->sample_type : 0;
	struct perf_stamp stamp = { .cpu = CPU_UNKNOWN };
	struct cursor rest = record->body;

	record->body = cursor_take(&rest, cursor_left(&rest) - words(type & STAMP_FIELDS));
	read_task_and_time(&stamp, &rest, type);
	read_ids_and_cpu(&stamp, &rest, type);
	if (type & SAMPLE_IDENTIFIER)
		stamp.id = cursor_u64(&rest);
	return stamp;
}

static struct cursor take_readings(struct cursor *body, uint64_t format)
{
	const size_t size = WORD + words(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));

	if (!(format & PERF_FORMAT_GROUP))
		return cursor_take(body, size + words(format & READ_TIMES));

	const uint64_t count = cursor_u64(body);

	cursor_skip(body, words(format & READ_TIMES));
	return take_array(body, count, size);
}

bool perf_reading_next(struct cursor *readings, const struct record_layout *layout,
		       struct perf_reading *reading)
{
	const uint64_t format = layout->read_format;

	reading->value = cursor_u64(readings);
	if (!(format & PERF_FORMAT_GROUP))
		cursor_skip(readings, words(format & READ_TIMES));
	reading->id = word_if(readings, format & PERF_FORMAT_ID);
	word_if(readings, format & READ_FORMAT_LOST);
	return !readings->failed;
}

static struct cursor take_branches(struct cursor *body, uint64_t branch_type)
{
	const uint64_t count = cursor_u64(body);

	word_if(body, branch_type & BRANCH_HARDWARE_INDEX);

	const struct cursor branches = take_array(body, count, BRANCH_ENTRY_SIZE);

	if (branch_type & BRANCH_COUNTERS)
		take_array(body, count, WORD);
	return branches;
}

static void read_dump(struct perf_fields *fields, struct cursor *body)
{
	const uint64_t room = cursor_u64(body);
	struct cursor dump = cursor_take(body, room);
	const uint64_t copied = word_if(body, room);

	fields->dump_room = (uint32_t)cursor_left(&dump);
	fields->dump = cursor_take(&dump, MIN(copied, cursor_left(&dump)));
}

static uint64_t read_cgroup(struct cursor *body, const struct record_layout *layout)
{
	const uint64_t type = layout->sample_type;

	word_if(body, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	cursor_skip(body, words(type & (SAMPLE_DATA_SOURCE | SAMPLE_TRANSACTION)));
	if (word_if(body, type & SAMPLE_INTERRUPT_REGISTERS) != PERF_SAMPLE_REGS_ABI_NONE)
		cursor_skip(body, words(layout->sample_regs_intr));
	word_if(body, type & SAMPLE_PHYSICAL_ADDRESS);
	return cursor_u64(body);
}

void perf_fields_parse_head(struct perf_fields *fields, struct cursor *body,
			    const struct record_layout *layout)
{
	const uint64_t type = layout->sample_type;
	const struct cursor none = cursor_over(NULL, 0);

	*fields = (struct perf_fields){
		.stamp.cpu = CPU_UNKNOWN,
		.readings = none,
		.chain = none,
		.payload = none,
		.branches = none,
		.registers = none,
		.dump = none,
	};
	fields->stamp.id = word_if(body, type & SAMPLE_IDENTIFIER);
	fields->pc = word_if(body, type & PERF_SAMPLE_IP);
	read_task_and_time(&fields->stamp, body, type);
	word_if(body, type & PERF_SAMPLE_ADDR);
	read_ids_and_cpu(&fields->stamp, body, type);
	fields->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(body) : layout->sample_period;
	if (type & PERF_SAMPLE_READ)
		fields->readings = take_readings(body, layout->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		fields->chain = take_array(body, cursor_u64(body), WORD);
	if (type & PERF_SAMPLE_RAW)
		fields->payload = cursor_take(body, cursor_u32(body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		fields->branches = take_branches(body, layout->branch_sample_type);
	fields->registers_abi = word_if(body, type & PERF_SAMPLE_REGS_USER);
	if (fields->registers_abi != PERF_SAMPLE_REGS_ABI_NONE)
		fields->registers = cursor_take(body, words(layout->sample_regs_user));
}

bool perf_fields_parse(struct perf_fields *fields, struct cursor body,
		       const struct record_layout *layout)
{
	const uint64_t type = layout->sample_type;

	perf_fields_parse_head(fields, &body, layout);
	if (type & PERF_SAMPLE_STACK_USER)
		read_dump(fields, &body);
	if (type & SAMPLE_CGROUP)
		fields->cgroup = read_cgroup(&body, layout);
	return !body.failed;
}

/* As __set_offcpu_sample() in perf's util/evsel.c reads it. */
bool perf_fields_take_wait(struct perf_fields *fields)
{
	struct cursor wait = fields->payload;

	fields->payload = cursor_over(NULL, 0);
	fields->stamp.pid = cursor_u32(&wait);
	fields->stamp.tid = cursor_u32(&wait);
	fields->period = cursor_u64(&wait);
	fields->chain = take_array(&wait, cursor_u64(&wait), WORD);
	fields->pc = word_at(fields->chain, WORD);
	fields->cgroup = cursor_u64(&wait);
	return !wait.failed;
}
