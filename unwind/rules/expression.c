/* DWARF 5, section 2.5.1. */
#include "unwind/rules/expression.h"

#include <dwarf.h>

enum {
	VALUE_LIMIT = 32,
	OPERATION_LIMIT = 1000, /* ends an expression that loops */
};

struct evaluation {
	struct machine *machine;
	uint64_t values[VALUE_LIMIT];
	size_t count;
	size_t next; /* the index of the next operation */
	enum execute_result result;
};

static uint64_t refuse(struct evaluation *evaluation)
{
	evaluation->result = EXECUTE_INVALID;
	return 0;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
	if (evaluation->count == VALUE_LIMIT)
		refuse(evaluation);
	else
		evaluation->values[evaluation->count++] =
			value & word_mask(evaluation->machine->arch->word_size);
}

static uint64_t pop(struct evaluation *evaluation)
{
	return evaluation->count ? evaluation->values[--evaluation->count] : refuse(evaluation);
}

static uint64_t pick(struct evaluation *evaluation, uint64_t depth)
{
	if (depth >= evaluation->count)
		return refuse(evaluation);
	return evaluation->values[evaluation->count - 1 - depth];
}

static int64_t as_signed(const struct evaluation *evaluation, uint64_t value)
{
	return evaluation->machine->arch->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t combine(struct evaluation *evaluation, uint32_t atom)
{
	const uint64_t right = pop(evaluation), left = pop(evaluation);
	const int64_t a = as_signed(evaluation, left), b = as_signed(evaluation, right);

	switch (atom) {
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		return b == -1 ? 0 - left : b ? (uint64_t)(a / b) : refuse(evaluation);
	case DW_OP_mod:
		return right ? left % right : refuse(evaluation);
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)(a >> MIN(right, 63));
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return a < b;
	case DW_OP_le:
		return a <= b;
	case DW_OP_gt:
		return a > b;
	case DW_OP_ge:
		return a >= b;
	default:
		return refuse(evaluation);
	}
}

static void dereference(struct evaluation *evaluation, uint64_t size)
{
	const uint64_t address = pop(evaluation);
	uint64_t value = 0;

	if (evaluation->result == EXECUTE_DONE)
		evaluation->result = machine_load(evaluation->machine, address, &value);
	push(evaluation, size < sizeof value ? value & ((UINT64_C(1) << 8 * size) - 1) : value);
}

/* Moves the top value below the `depth` under it. */
static void sink(struct evaluation *evaluation, size_t depth)
{
	if (depth >= evaluation->count) {
		refuse(evaluation);
		return;
	}

	uint64_t *bottom = &evaluation->values[evaluation->count - 1 - depth];
	const uint64_t top = bottom[depth];

	memmove(bottom + 1, bottom, depth * sizeof *bottom);
	*bottom = top;
}

static uint64_t read_register(struct evaluation *evaluation, const struct registers *frame,
			      uint32_t number)
{
	if (registers_has(frame, number))
		return frame->value[number];
	if (number && number == evaluation->machine->arch->vector_length_register &&
	    frame->vector_length)
		return frame->vector_length;
	return refuse(evaluation);
}

static void perform(struct evaluation *evaluation, const struct operation *operation,
		    const struct registers *frame, const uint64_t *cfa)
{
	uint64_t top;

	switch (operation->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_constu:
		push(evaluation, operation->number);
		break;
	case DW_OP_bregx:
		push(evaluation,
		     read_register(evaluation, frame, operation->base) + operation->number);
		break;
	case DW_OP_call_frame_cfa:
		push(evaluation, cfa ? *cfa : refuse(evaluation));
		break;
	case DW_OP_deref_size:
		dereference(evaluation, operation->number);
		break;
	case DW_OP_pick:
		push(evaluation, pick(evaluation, operation->number));
		break;
	case DW_OP_drop:
		pop(evaluation);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		sink(evaluation, operation->atom == DW_OP_swap ? 1 : 2);
		break;
	case DW_OP_plus_uconst:
		push(evaluation, pop(evaluation) + operation->number);
		break;
	case DW_OP_not:
		push(evaluation, ~pop(evaluation));
		break;
	case DW_OP_neg:
	case DW_OP_abs:
		top = pop(evaluation);
		if (operation->atom == DW_OP_neg || as_signed(evaluation, top) < 0)
			top = 0 - top;
		push(evaluation, top);
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		if (operation->atom == DW_OP_skip || pop(evaluation))
			evaluation->next = (size_t)operation->number;
		break;
	default:
		push(evaluation, combine(evaluation, operation->atom));
	}
}

enum execute_result expression_evaluate(struct machine *machine, string_id expression,
					const struct registers *frame, const uint64_t *cfa,
					uint64_t *value)
{
	if (expression >= string_set_count(machine->expressions))
		return EXECUTE_INVALID;

	const char *bytes = string_set_text(machine->expressions, expression);
	const size_t count =
		string_set_length(machine->expressions, expression) / sizeof(struct operation);
	struct evaluation evaluation = { .machine = machine };

	for (unsigned done = 0; evaluation.next < count; done++) {
		struct operation operation;

		memcpy(&operation, bytes + evaluation.next++ * sizeof operation, sizeof operation);
		perform(&evaluation, &operation, frame, cfa);
		if (evaluation.result != EXECUTE_DONE)
			return evaluation.result;
		if (done == OPERATION_LIMIT)
			return EXECUTE_INVALID;
	}
	*value = pop(&evaluation);
	return evaluation.result;
}
