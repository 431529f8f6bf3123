#include "arch/x86/effects.h"

enum {
	OFFSET_LIMIT = 1 << 29, /* so that a few offsets can be added without overflow */
};

static const struct value unknown;

struct value value_plus(struct value value, int64_t amount)
{
	const int64_t offset = value.offset + amount;

	if (value.kind == VALUE_UNKNOWN || offset < -OFFSET_LIMIT || offset > OFFSET_LIMIT)
		return unknown;
	value.offset = (int32_t)offset;
	return value;
}

void effects_init(struct effects *effects, unsigned word)
{
	*effects = (struct effects){ .word = (uint8_t)word, .next_base = FIRST_FRESH_BASE };
	for (unsigned number = 0; number < X86_REGISTER_COUNT; number++)
		effects->registers[number] = value_sum(number, 0);
}

static void set(struct effects *effects, unsigned number, struct value value)
{
	if (number == X86_SP && value.kind == VALUE_UNKNOWN && effects->next_base < UINT8_MAX)
		value = value_sum(effects->next_base++, 0);
	effects->registers[number] = value;
}

void effects_clobber(struct effects *effects, unsigned registers)
{
	for (registers &= (1u << X86_REGISTER_COUNT) - 1; registers; registers &= registers - 1)
		set(effects, (unsigned)__builtin_ctz(registers), unknown);
}

static size_t find_store(const struct effects *effects, struct value address)
{
	size_t index = 0;

	while (index < effects->store_count &&
	       !value_equal(effects->stores[index].address, address))
		index++;
	return index;
}

struct value effects_load(const struct effects *effects, struct value address)
{
	const size_t index = find_store(effects, address);

	if (index < effects->store_count)
		return effects->stores[index].content;
	/* What lay below sp at the origin was not the frame's yet. */
	if (address.kind != VALUE_SUM || address.base >= FIRST_FRESH_BASE ||
	    (address.base == X86_SP && address.offset < 0))
		return unknown;
	return (struct value){ VALUE_LOADED, address.base, .slot = address.offset };
}

/* Only what could be a saved register or a return address is given room. */
static void store(struct effects *effects, struct value address, struct value content)
{
	const size_t index = find_store(effects, address);
	const bool matters = content.kind == VALUE_SUM || content.kind == VALUE_LOADED;

	if (address.kind != VALUE_SUM || index == STORE_LIMIT ||
	    (index == effects->store_count && !matters))
		return;
	effects->stores[index] = (struct store){ address, content };
	if (index == effects->store_count)
		effects->store_count++;
}

void effects_push(struct effects *effects, struct value value)
{
	set(effects, X86_SP, value_plus(effects->registers[X86_SP], -effects->word));
	store(effects, effects->registers[X86_SP], value);
}

static struct value pop(struct effects *effects)
{
	const struct value value = effects_load(effects, effects->registers[X86_SP]);

	set(effects, X86_SP, value_plus(effects->registers[X86_SP], effects->word));
	return value;
}

static struct value address_of(const struct effects *effects, const struct x86_instruction *x86)
{
	if (!x86->is_memory || x86->has_index || x86->has_segment || x86->rm == X86_NO_BASE)
		return unknown;
	return value_plus(effects->registers[x86->rm], x86->displacement);
}

static struct value read_rm(const struct effects *effects, const struct x86_instruction *x86)
{
	return x86->is_memory ? effects_load(effects, address_of(effects, x86))
			      : effects->registers[x86->rm];
}

static void write_rm(struct effects *effects, const struct x86_instruction *x86, struct value value)
{
	if (x86->is_memory)
		store(effects, address_of(effects, x86), value);
	else
		set(effects, x86->rm, value);
}

/* i386's pusha and popa, which skips the sp that it saved. */
static void move_all(struct effects *effects, bool is_push)
{
	for (unsigned i = 0; i <= X86_DI; i++) {
		const unsigned number = is_push ? i : X86_DI - i;

		if (is_push)
			effects_push(effects, effects->registers[number]);
		else if (number == X86_SP)
			pop(effects);
		else
			set(effects, number, pop(effects));
	}
}

static bool apply_to_stack(struct effects *effects, const struct x86_instruction *x86)
{
	switch (x86->opcode) {
	case 0x50 ... 0x57:
		effects_push(effects, effects->registers[x86->reg]);
		return true;
	case 0x58 ... 0x5f:
		set(effects, x86->reg, pop(effects));
		return true;
	case 0x60:
	case 0x61:
		move_all(effects, x86->opcode == 0x60);
		return true;
	case 0x68:
	case 0x6a:
	case 0x9c:
		effects_push(effects, unknown);
		return true;
	case 0x9d:
		pop(effects);
		return true;
	case 0x8f:
		write_rm(effects, x86, pop(effects));
		return true;
	case 0xc8: /* enter */
		effects_push(effects, effects->registers[X86_BP]);
		set(effects, X86_BP, effects->registers[X86_SP]);
		set(effects, X86_SP,
		    value_plus(effects->registers[X86_SP], -(x86->immediate & UINT16_MAX)));
		return true;
	case 0xc9: /* leave */
		set(effects, X86_SP, effects->registers[X86_BP]);
		set(effects, X86_BP, pop(effects));
		return true;
	case 0xff:
		if ((x86->reg & 7) == 6)
			effects_push(effects, read_rm(effects, x86));
		return (x86->reg & 7) == 6;
	default:
		return false;
	}
}

/* Moves and constant sums of whole words. */
static bool apply_to_word(struct effects *effects, const struct x86_instruction *x86)
{
	const unsigned extension = x86->reg & 7;

	switch (x86->opcode) {
	case 0x81:
	case 0x83:
		if (x86->is_memory || (extension != 0 && extension != 5))
			return false;
		write_rm(effects, x86,
			 value_plus(read_rm(effects, x86),
				    extension ? -x86->immediate : x86->immediate));
		return true;
	case 0x89:
		write_rm(effects, x86, effects->registers[x86->reg]);
		return true;
	case 0x8b:
		set(effects, x86->reg, read_rm(effects, x86));
		return true;
	case 0x8d:
		set(effects, x86->reg, address_of(effects, x86));
		return true;
	default:
		return false;
	}
}

void effects_apply(struct effects *effects, const struct x86_instruction *x86)
{
	if (apply_to_stack(effects, x86) ||
	    (x86->operand_size == effects->word && apply_to_word(effects, x86)))
		return;
	effects_clobber(effects, x86_written(x86, effects->word == 8));
	/* A system call's number. */
	if (x86->opcode == 0xb8 && x86->reg == X86_AX && x86->operand_size == 4)
		set(effects, X86_AX,
		    (struct value){ VALUE_CONSTANT, .offset = (int32_t)x86->immediate });
}
