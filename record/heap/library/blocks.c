/*
 * The table of sampled blocks. Readers take no lock, so a table that was outgrown stays mapped; all
 * of those together are smaller than the newest.
 */
#include "record/heap/library/heap.h"

#include <sys/mman.h>

enum {
	FIRST_BITS = 12,
	SLOTS_PER_BLOCK = 4, /* at least, so that most releases meet an empty slot */
};

static _Alignas(BLOCK_SHIFT_MASK + 1) struct block_slot no_slots[2];

uintptr_t block_table = (uintptr_t)no_slots + POINTER_BITS - 1;

static size_t count;
static uint32_t removals; /* odd while blocks move to earlier slots */

static struct block_slot *slots_of(uintptr_t table)
{
	return (struct block_slot *)(table & ~(uintptr_t)BLOCK_SHIFT_MASK);
}

static size_t size_of(uintptr_t table)
{
	return (size_t)1 << (POINTER_BITS - (table & BLOCK_SHIFT_MASK));
}

static struct block_slot *after(uintptr_t table, struct block_slot *slot)
{
	return slot + 1 == slots_of(table) + size_of(table) ? slots_of(table) : slot + 1;
}

/* The block's slot, or the empty one where it would go. */
static struct block_slot *find(uintptr_t table, uintptr_t address)
{
	struct block_slot *slot = block_home(table, address);

	for (uintptr_t held;
	     (held = __atomic_load_n(&slot->address, __ATOMIC_ACQUIRE)) && held != address;)
		slot = after(table, slot);
	return slot;
}

bool blocks_likely_have(const void *block)
{
	const uint32_t before = __atomic_load_n(&removals, __ATOMIC_ACQUIRE);
	const struct block_slot *slot =
		find(__atomic_load_n(&block_table, __ATOMIC_ACQUIRE), (uintptr_t)block);

	return __atomic_load_n(&slot->address, __ATOMIC_ACQUIRE) || before % 2 ||
	       before != __atomic_load_n(&removals, __ATOMIC_ACQUIRE);
}

static void fill(struct block_slot *slot, struct block_slot from)
{
	slot->number = from.number;
	__atomic_store_n(&slot->address, from.address, __ATOMIC_RELEASE);
}

static bool grow(void)
{
	const uintptr_t old = block_table;
	const uintptr_t shift = slots_of(old) == no_slots ? POINTER_BITS - FIRST_BITS
							  : (old & BLOCK_SHIFT_MASK) - 1;
	const long base = kernel_call(SYS_mmap, NULL, size_of(shift) * sizeof(struct block_slot),
				      PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (is_mapping_error(base))
		return false;

	const uintptr_t table = (uintptr_t)base | shift;

	for (size_t i = 0; i < size_of(old); i++)
		if (slots_of(old)[i].address)
			fill(find(table, slots_of(old)[i].address), slots_of(old)[i]);
	__atomic_store_n(&block_table, table, __ATOMIC_RELEASE);
	return true;
}

bool blocks_add(const void *block, uintptr_t number)
{
	if ((count + 1) * SLOTS_PER_BLOCK > size_of(block_table) && !grow())
		return false;
	fill(find(block_table, (uintptr_t)block), (struct block_slot){ (uintptr_t)block, number });
	count++;
	return true;
}

uintptr_t blocks_take(const void *block)
{
	const uintptr_t table = block_table;
	const size_t mask = size_of(table) - 1;
	struct block_slot *hole = find(table, (uintptr_t)block);
	const uintptr_t number = hole->number;

	if (!hole->address)
		return 0;
	__atomic_store_n(&removals, removals + 1, __ATOMIC_RELAXED);
	for (struct block_slot *slot = after(table, hole); slot->address; slot = after(table, slot))
		if (((size_t)(slot - block_home(table, slot->address)) & mask) >=
		    ((size_t)(slot - hole) & mask)) {
			fill(hole, *slot);
			hole = slot;
		}
	fill(hole, (struct block_slot){ 0 });
	__atomic_store_n(&removals, removals + 1, __ATOMIC_RELEASE);
	count--;
	return number;
}

void blocks_clear(void)
{
	__atomic_store_n(&block_table, (uintptr_t)no_slots + POINTER_BITS - 1, __ATOMIC_RELEASE);
	count = removals = 0;
}
