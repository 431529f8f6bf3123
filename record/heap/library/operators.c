/*
 * C++'s new and delete. The usual ones call malloc and free, but jemalloc and tcmalloc bring their
 * own, which do not. Only those are replaced.
 */
#include "base/macros.h"
#include "record/heap/library/heap.h"

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

// clang-format off
#define FORMS(X, name, object, array, suffix) \
	X(name, object suffix) X(name##_array, array suffix) \
	X(name##_nothrow, object suffix NOTHROW) X(name##_array_nothrow, array suffix NOTHROW)
#define PLAIN_NEWS(X) FORMS(X, new, "_Znw", "_Zna", SIZE)
#define ALIGNED_NEWS(X) FORMS(X, new_aligned, "_Znw", "_Zna", SIZE ALIGNED)
#define DELETES(X) \
	FORMS(X, delete, "_Zdl", "_Zda", "Pv") FORMS(X, delete_aligned, "_Zdl", "_Zda", "Pv" ALIGNED) \
	X(delete_sized, "_ZdlPv" SIZE) X(delete_array_sized, "_ZdaPv" SIZE) \
	X(delete_both, "_ZdlPv" SIZE ALIGNED) X(delete_array_both, "_ZdaPv" SIZE ALIGNED)
#define OPERATORS(X) PLAIN_NEWS(X) ALIGNED_NEWS(X) DELETES(X)
// clang-format on

enum operator_id {
#define AS_ID(name, symbol) OPERATOR_##name,
	OPERATORS(AS_ID) OPERATOR_COUNT
};

/* No form has more arguments, and one that has fewer ignores the rest. */
typedef void *any_form(uintptr_t first, uintptr_t second, uintptr_t third);

static any_form *next_forms[OPERATOR_COUNT];

#define AS_SYMBOL(name, symbol) symbol,
static const char *const symbols[] = { OPERATORS(AS_SYMBOL) };

static bool are_found;

/* NULL only for a caller that was bound to ours before that could be withdrawn. */
static any_form *next_form(enum operator_id id)
{
	if (UNLIKELY(!are_found) && allocator_find())
		next_forms[id] = allocator_look_up(symbols[id]);
	return next_forms[id];
}

static bool replaces(any_form *next)
{
	return !next || allocator_holds(next);
}

/* With no memory, the real operator calls the program's handler and throws. */
#define DEFINE_NEW(name, symbol, allocation)                                                       \
	any_form operator_##name __asm__(symbol);                                                  \
	EXPORTED void *operator_##name(uintptr_t size, uintptr_t second, uintptr_t third)          \
	{                                                                                          \
		any_form *next = next_form(OPERATOR_##name);                                       \
		void *block = replaces(next) ? (allocation) : NULL;                                \
                                                                                                   \
		return block || !next ? block : next(size, second, third);                         \
	}
#define DEFINE_PLAIN_NEW(name, symbol) DEFINE_NEW(name, symbol, counted_malloc(size))
#define DEFINE_ALIGNED_NEW(name, symbol) DEFINE_NEW(name, symbol, counted_memalign(second, size))

#define DEFINE_DELETE(name, symbol)                                                                \
	any_form operator_##name __asm__(symbol);                                                  \
	EXPORTED void *operator_##name(uintptr_t block, uintptr_t second, uintptr_t third)         \
	{                                                                                          \
		any_form *next = next_form(OPERATOR_##name);                                       \
                                                                                                   \
		if (!replaces(next))                                                               \
			return next(block, second, third);                                         \
		counted_free((void *)block);                                                       \
		return NULL;                                                                       \
	}

PLAIN_NEWS(DEFINE_PLAIN_NEW)
ALIGNED_NEWS(DEFINE_ALIGNED_NEW)
DELETES(DEFINE_DELETE)

/*
 * C++ that a C program loads later is outside the scope that dlsym searches for us, and may have
 * operators of its own. So each of ours that has nothing to pass a call to is withdrawn.
 */
void operators_find(void)
{
	const bool is_writable = symbols_set_writable(true);

	for (enum operator_id id = 0; id < OPERATOR_COUNT; id++)
		if (!next_form(id) && is_writable)
			symbol_withdraw(symbols[id]);
	symbols_set_writable(false);
	are_found = true;
}
