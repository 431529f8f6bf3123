/* The made-up events' formats, binary records and text. */
#include "tests/trace/synthetic.h"

#include <inttypes.h>
#include <stdio.h>

#define IRQ_NAME "sata disk"

enum {
	COMMON_SIZE = 8,
	FIRST_ID = 10,
};

enum field_kind {
	INT,
	LONG,
	ULONG,
	U64,
	COMM,
	RWBS,
	NAME,
};

struct field {
	const char *name;
	enum field_kind kind;
};

#define WAKE_FORMAT                                                                                \
	"\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, "             \
	"REC->target_cpu",                                                                         \
	{                                                                                          \
		{ "comm", COMM }, { "pid" }, { "prio" },                                           \
		{                                                                                  \
			"target_cpu"                                                               \
		}                                                                                  \
	}
#define PAGE_FORMAT                                                                                \
	"\"pfn=0x%lx order=%d\", REC->pfn, REC->order",                                            \
	{                                                                                          \
		{ "pfn", ULONG },                                                                  \
		{                                                                                  \
			"order"                                                                    \
		}                                                                                  \
	}
#define BLOCK_FORMAT                                                                               \
	"\"%d,%d %s () %llu + %u [0]\", REC->dev >> 20, REC->dev & 0xfffff, REC->rwbs, "           \
	"REC->sector, REC->nr_sector",                                                             \
	{                                                                                          \
		{ "dev" }, { "sector", U64 }, { "nr_sector" },                                     \
		{                                                                                  \
			"rwbs", RWBS                                                               \
		}                                                                                  \
	}

static const struct {
	const char *name;
	const char *print;
	struct field fields[VALUE_LIMIT + 1];
} types[SYNTHETIC_TYPE_COUNT] = {
	{ "funcgraph_entry",
	  "\"--> %ps (%d)\", (void *)REC->func, REC->depth",
	  { { "func", ULONG }, { "depth" } } },
	{ "funcgraph_exit",
	  "\"<-- %ps (%d)\", (void *)REC->func, REC->depth",
	  { { "func", ULONG },
	    { "depth" },
	    { "calltime", U64 },
	    { "rettime", U64 },
	    { "overrun" } } },
	{ "sched_switch",
	  "\"%s ==> %s\", REC->prev_comm, REC->next_comm",
	  { { "prev_comm", COMM },
	    { "prev_pid" },
	    { "prev_prio" },
	    { "prev_state", LONG },
	    { "next_comm", COMM },
	    { "next_pid" },
	    { "next_prio" } } },
	{ "sched_waking", WAKE_FORMAT },
	{ "sched_wakeup", WAKE_FORMAT },
	{ "irq_handler_entry",
	  "\"irq=%d name=%s\", REC->irq, __get_str(name)",
	  { { "irq" }, { "name", NAME } } },
	{ "irq_handler_exit", "\"irq=%d ret=%d\", REC->irq, REC->ret", { { "irq" }, { "ret" } } },
	{ "softirq_entry", "\"vec=%u\", REC->vec", { { "vec" } } },
	{ "softirq_exit", "\"vec=%u\", REC->vec", { { "vec" } } },
	{ "sys_enter",
	  "\"NR %ld (%lx)\", REC->id, REC->argument",
	  { { "id", LONG }, { "argument", ULONG } } },
	{ "sys_exit", "\"NR %ld = %ld\", REC->id, REC->ret", { { "id", LONG }, { "ret", LONG } } },
	{ "mm_page_alloc", PAGE_FORMAT },
	{ "mm_page_free", PAGE_FORMAT },
	{ "block_rq_issue", BLOCK_FORMAT },
	{ "block_rq_complete", BLOCK_FORMAT },
};

struct comm synthetic_comm(uint32_t tid)
{
	static const char *const stems[] = { "worker", "kworker/u8:", "Web Content ", "irq/9-a [" };
	struct comm comm = { "swapper" };

	if (tid)
		snprintf(comm.text, sizeof comm.text, "%s%u", stems[tid % ARRAY_COUNT(stems)],
			 tid % 100);
	return comm;
}

static unsigned field_size(const struct trace_writer *writer, enum field_kind kind)
{
	static const unsigned sizes[] = {
		[INT] = 4, [U64] = 8, [COMM] = 16, [RWBS] = 8, [NAME] = 4
	};

	return sizes[kind] ? sizes[kind] : writer->word_size;
}

void synthetic_append_number(const struct trace_writer *writer, struct buffer *out, uint64_t value,
			     unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		buffer_append_byte(out,
				   (uint8_t)(value >> 8 * (writer->big_endian ? size - 1 - i : i)));
}

void synthetic_append_format(const struct trace_writer *writer, enum synthetic_type type,
			     struct buffer *out)
{
	static const char *const declarations[] = {
		"int",	"long", "unsigned long",     "unsigned long long",
		"char", "char", "__data_loc char[]",
	};
	unsigned offset = COMMON_SIZE;

	buffer_printf(out,
		      "name: %s\nID: %u\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		      types[type].name, FIRST_ID + type);
	for (const struct field *field = types[type].fields; field->name; field++) {
		const unsigned size = field_size(writer, field->kind);

		buffer_printf(out, "\tfield:%s %s%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
			      declarations[field->kind], field->name,
			      field->kind == COMM   ? "[16]"
			      : field->kind == RWBS ? "[8]"
						    : "",
			      offset, size, field->kind <= LONG);
		offset += size;
	}
	buffer_printf(out, "\nprint fmt: %s\n", types[type].print);
}

void synthetic_append_record(const struct trace_writer *writer, const struct synthetic_event *event,
			     struct buffer *out)
{
	const uint64_t *value = event->values;

	synthetic_append_number(writer, out, FIRST_ID + event->type, 2);
	synthetic_append_number(writer, out, event->flags, 1);
	synthetic_append_number(writer, out, 0, 1);
	synthetic_append_number(writer, out, event->tid, 4);
	for (const struct field *field = types[event->type].fields; field->name; field++, value++) {
		if (field->kind == COMM) {
			buffer_append(out, synthetic_comm((uint32_t)*value).text,
				      sizeof(struct comm));
		} else if (field->kind == RWBS) {
			buffer_append(out, (char[8]){ "WS" }, 8);
		} else if (field->kind == NAME) {
			synthetic_append_number(writer, out,
						sizeof IRQ_NAME << 16 | (out->size + 4), 4);
			/* With room to spare, so that the record is too long for a short header. */
			buffer_append(out, (char[120]){ IRQ_NAME }, 120);
		} else {
			synthetic_append_number(writer, out, *value,
						field_size(writer, field->kind));
		}
	}
}

static void print_fields(unsigned word_size, enum synthetic_type type, const uint64_t *values)
{
	const unsigned first = (unsigned)values[0], second = (unsigned)values[1];

	if (type == SCHED_SWITCH)
		printf("prev_comm=%s prev_pid=%u prev_prio=120 prev_state=%c ==> next_comm=%s "
		       "next_pid=%u next_prio=120\n",
		       synthetic_comm(first).text, first, "RSD"[values[3]],
		       synthetic_comm((uint32_t)values[4]).text, (unsigned)values[4]);
	else if (type == SCHED_WAKING || type == SCHED_WAKEUP)
		printf("comm=%s pid=%u prio=120 target_cpu=%03u\n", synthetic_comm(first).text,
		       first, (unsigned)values[3]);
	else if (type == IRQ_ENTRY || type == IRQ_EXIT)
		printf("irq=%u %s\n", first, type == IRQ_ENTRY ? "name=" IRQ_NAME : "ret=handled");
	else if (type == SOFTIRQ_ENTRY || type == SOFTIRQ_EXIT)
		printf("vec=%u [action=%s]\n", first,
		       first == 1   ? "TIMER"
		       : first == 2 ? "NET_TX"
				    : "NET_RX");
	else if (type == SYS_ENTER)
		printf("NR %u (3, %s, 1000, 0, 0, 0)\n", first,
		       word_size == 4 ? "bebab8fc" : "7ffe0babe8fc");
	else if (type == SYS_EXIT)
		printf("NR %u = %d\n", first, (int)second);
	else if (type == PAGE_ALLOC || type == PAGE_FREE)
		printf("page=00000000d1a2b3c4 pfn=0x%x order=%u\n", first, second);
	else if (type == GRAPH_ENTRY)
		printf("func=0x%x depth=%u\n", first, second);
	else if (type == GRAPH_EXIT)
		printf("func=0x%x depth=%u overrun=0 calltime=%" PRIx64 " rettime=%" PRIx64 "\n",
		       first, second, values[2], values[3]);
	else
		printf("8,0 WS %s() %u + 8 [0]\n", type == BLOCK_ISSUE ? "4096 " : "", second);
}

void synthetic_print(const struct synthetic_event *event, unsigned word_size)
{
	const uint64_t microseconds = (event->time + NS_PER_US / 2) / NS_PER_US;

	if (event->lost_before)
		printf("CPU:%u [LOST %" PRIu64 " EVENTS]\n", event->cpu, event->lost_before);
	printf("%16s-%-7u [%03u] d.%c1. %5" PRIu64 ".%06" PRIu64 ": %s: ",
	       event->tid ? synthetic_comm(event->tid).text : "<idle>", event->tid, event->cpu,
	       event->flags == FLAG_HARDIRQ ? 'h'
	       : event->flags		    ? 's'
					    : '.',
	       microseconds / 1000000, microseconds % 1000000, types[event->type].name);
	print_fields(word_size, event->type, event->values);
}
