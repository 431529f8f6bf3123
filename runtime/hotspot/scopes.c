#include "runtime/hotspot/scopes.h"

#include "runtime/hotspot/jvm.h"

enum {
	SCOPE_DEPTH_LIMIT = 128,
	SCOPE_HEAD_SIZE = 15, /* three numbers */
	LOOP_REACH = 2048,    /* in bytes */
	LOOP_DESC_LIMIT = 16,
};

struct scope {
	uint64_t method;
	uint32_t bytecode;
};

/* Outermost first. Empty where there is no description. */
struct chain_of_scopes {
	size_t count;
	struct scope scopes[SCOPE_DEPTH_LIMIT];
};

/* The PcDescs of a blob, which are sorted. The first and the last describe nothing. */
struct descs {
	const struct jvm *jvm;
	const struct blob_header *header;
	uint64_t count;
};

static struct descs descs_of(const struct jvm *jvm, const struct blob *blob)
{
	const struct span span = blob->header.pc_descs;

	return (struct descs){ jvm, &blob->header,
			       (span.end - MIN(span.start, span.end)) /
				       MAX(jvm->layout.values[SIZE_OF_PC_DESC], 1) };
}

static uint64_t desc_field(const struct descs *descs, uint64_t index, enum hotspot_field field)
{
	const uint64_t size = descs->jvm->layout.values[SIZE_OF_PC_DESC];

	return index < descs->count
		       ? jvm_field(descs->jvm, descs->header->pc_descs.start + index * size, field)
		       : 0;
}

static uint64_t desc_pc(const struct descs *descs, uint64_t index)
{
	return descs->header->code.start +
	       (uint64_t)(int64_t)(int32_t)desc_field(descs, index, PC_DESC_OFFSET);
}

static uint64_t first_desc_from(const struct descs *descs, uint64_t pc)
{
	uint64_t low = 0, high = descs->count;

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (desc_pc(descs, middle) < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A scope starts with the offset of its caller's, its method's number and its bytecode plus 1. */
static void read_chain(const struct descs *descs, uint64_t index, struct chain_of_scopes *chain)
{
	const struct blob_header *header = descs->header;
	struct snapshot *memory = descs->jvm->sample->memory;
	struct scope *const end = chain->scopes + SCOPE_DEPTH_LIMIT, *scope = end;

	for (uint64_t offset = desc_field(descs, index, PC_DESC_SCOPE);
	     offset && !memory->failed;) {
		const uint64_t at = header->scopes.start + offset;
		uint8_t bytes[SCOPE_HEAD_SIZE];
		struct cursor stream = cursor_over(
			bytes, (size_t)MIN(sizeof bytes,
					   header->scopes.end - MIN(at, header->scopes.end)));

		snapshot_copy(memory, at, bytes, cursor_left(&stream));
		offset = jvm_unpack_number(descs->jvm, &stream);

		const uint64_t number = jvm_unpack_number(descs->jvm, &stream);
		const uint64_t slot = header->metadata.start + (number - 1) * HOTSPOT_WORD;
		const uint32_t bytecode = jvm_unpack_number(descs->jvm, &stream) - 1;

		memory->failed |= stream.failed || scope == chain->scopes ||
				  !span_contains(header->metadata, slot);
		if (!memory->failed)
			*--scope = (struct scope){ snapshot_word(memory, slot), bytecode };
	}
	chain->count = (size_t)(end - scope);
	memmove(chain->scopes, scope, chain->count * sizeof *scope);
}

/* Keeps the calls that both are inside. */
static void keep_common(struct chain_of_scopes *chain, const struct chain_of_scopes *other)
{
	size_t count = MIN(chain->count, 1);

	while (count < MIN(chain->count, other->count) &&
	       chain->scopes[count - 1].bytecode == other->scopes[count - 1].bytecode &&
	       chain->scopes[count].method == other->scopes[count].method)
		count++;
	chain->count = count;
}

/* False unless the code has a safepoint that is no call, as only the end of a loop's round has. */
static bool read_loop(const struct descs *descs, const struct code *code, struct span loop,
		      struct chain_of_scopes *chain)
{
	const uint64_t first = first_desc_from(descs, loop.start + 1);
	const uint64_t end = first_desc_from(descs, loop.end);
	uint64_t poll = first_desc_from(descs, loop.start);
	struct chain_of_scopes other;

	while (poll < end && end - first <= LOOP_DESC_LIMIT &&
	       descs->jvm->sample->arch->follows_call(code, desc_pc(descs, poll), false))
		poll++;
	if (poll >= end || end - first > LOOP_DESC_LIMIT)
		return false;
	read_chain(descs, poll, chain);
	for (uint64_t i = first; i < end; i++) {
		read_chain(descs, i, &other);
		keep_common(chain, &other);
	}
	return true;
}

/* The scopes of the innermost loop around the address that has a safepoint. */
static bool find_loop(const struct descs *descs, const struct code *code, uint64_t pc,
		      struct chain_of_scopes *chain)
{
	const struct arch *arch = descs->jvm->sample->arch;
	struct span loop = { pc, pc };
	struct instruction instruction;

	for (uint64_t at = pc; at - pc < LOOP_REACH && arch->decode(code, at, false, &instruction);
	     at += instruction.length) {
		/* An outer loop may come back into the middle of an inner one. */
		if (instruction.flow != FLOW_JUMP || !instruction.has_target ||
		    instruction.target > loop.end || !code_contains(code, instruction.target))
			continue;
		loop = (struct span){ MIN(loop.start, instruction.target), at };
		if (read_loop(descs, code, loop, chain))
			return true;
	}
	return false;
}

/* With -XX:+DebugNonSafepoints, each description is of the code that ends at it. */
static void read_nearby(const struct descs *descs, const struct code *code, uint64_t pc,
			struct chain_of_scopes *chain)
{
	const uint64_t next = first_desc_from(descs, pc + 1);
	struct chain_of_scopes other;

	read_chain(descs, next, chain);
	if (descs->jvm->debugs_everywhere && chain->count)
		return;
	read_chain(descs, next - 1, &other);

	const size_t deepest = MAX(chain->count, other.count);

	if (!chain->count && other.count)
		*chain = (struct chain_of_scopes){ 1, { other.scopes[0] } };
	keep_common(chain, &other);
	if (deepest && find_loop(descs, code, pc, &other) && other.count >= chain->count)
		*chain = other;
}

bool scopes_describe(const struct jvm *jvm, const struct blob *blob, uint64_t pc)
{
	const struct descs descs = descs_of(jvm, blob);
	const uint64_t index = first_desc_from(&descs, pc);

	return desc_pc(&descs, index) == pc && desc_field(&descs, index, PC_DESC_SCOPE);
}

place_id scopes_place(struct jvm *jvm, const struct blob *blob, const struct code *code,
		      uint64_t pc, bool is_described)
{
	const struct descs descs = descs_of(jvm, blob);
	struct chain_of_scopes chain;
	place_id place = 0;

	chain.count = 0;
	if (is_described)
		read_chain(&descs, first_desc_from(&descs, pc), &chain);
	else if (blob->kind == BLOB_METHOD && pc >= blob->header.frame_complete)
		read_nearby(&descs, code, pc, &chain);
	if (jvm->sample->memory->failed)
		return 0;
	if (!chain.count)
		chain.scopes[chain.count++] = (struct scope){ .method = blob->header.method };
	for (size_t i = 0; i < chain.count; i++) {
		struct java_method *method = methods_find(jvm, chain.scopes[i].method);

		place = method ? java_method_place(jvm, method, chain.scopes[i].bytecode, place)
			       : 0;
		if (!place)
			break;
	}
	return place;
}
