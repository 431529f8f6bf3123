/*
 * Language runtimes: a table with one entry a language.
 *
 * An entry recognises its interpreter in an ELF file, and reads the language's frames from a thread
 * that is held. It knows nothing of perf events, native walks or the catalog: runtime/reader.h
 * calls it at the instant of a sample, and runtime/interleave.h checks what it read against the
 * native stack. Or its frames are on the machine stack, and it has a reader of runtime/jit.h.
 */
#pragma once

#include "arch/registers.h"
#include "image/binary.h"
#include "runtime/capture.h"
#include "runtime/snapshot.h"

enum {
	RUNTIME_LOOP_LIMIT = 4,
	RUNTIME_MEMO_SIZE = 8,
};

/* How a language's frame is matched with the call of the interpreter's loop that runs it. */
enum placement {
	PLACEMENT_BY_ACTIVATION, /* its activation lies in that call's native frame */
	PLACEMENT_BY_POINTER,	 /* one frame a call, which or whose caller holds its address */
	PLACEMENT_BY_ORDER,	 /* see runtime/call_order.h */
	PLACEMENT_NONE, /* its frames are native, and a capture has only switches of stack */
};

struct code_span {
	uint64_t offset; /* in the file */
	uint64_t size;
};

/* One file that holds an interpreter. It never changes once it is recognised. */
struct runtime_build {
	const struct runtime *runtime;
	char title[32]; /* "Python 3.11" */
	/* Why its frames cannot be read, as in "it is a debug build"; or NULL. */
	const char *obstacle;
	const char *shortfall; /* with a JIT: why its frames are walked but not named; or NULL */

	enum arch_id arch;
	uint8_t word_size;
	uint64_t anchor; /* with a JIT: the file offset of code whose mapping places the file */
	uint64_t root_address; /* the ELF address from which threads are found */
	uint64_t root_size;    /* of the variable there, if it holds the global lock */
	struct code_span loops[RUNTIME_LOOP_LIMIT]; /* the parts of the interpreter's loop, or Go's
						       call of C */
	enum placement placement;
	bool is_linked_in;	/* the file has a program's own code too */
	bool is_held_on_demand; /* not before a sample has needed it */
	void *layout;		/* the entry's own, from malloc */
};

/* An interpreter in a process. */
struct runtime_instance {
	const struct runtime_build *build;
	uint64_t root; /* its run-time address */
};

struct held_thread {
	uint32_t pid;
	uint32_t tid;
	uint64_t sp;
	uint64_t stack_size;	    /* so much is known to be its stack, from `sp` up */
	struct registers registers; /* some or all may be unknown */
};

/* What an entry keeps between a thread's samples, and must check again. It starts as zeros. */
struct runtime_memo {
	uint64_t words[RUNTIME_MEMO_SIZE];
	struct map index;
};

struct runtime {
	const char *supported; /* the builds that are read, to follow "use" */
	const char *lock_wait; /* the name of a wait for its global lock, or NULL */
	bool is_secondary;     /* a process that already has an interpreter keeps that one */
	bool ignores_sp;       /* `read` uses it only to tell which thread this is */

	/* Whether a program or library of this name is nothing but the interpreter. */
	bool (*owns_file)(const char *base_name);
	/* Whether a function is the interpreter's, where that is linked into a program. */
	bool (*owns_function)(const char *symbol);

	/* Fills the rest of `build`. False if the file does not hold this interpreter. */
	bool (*recognise)(const struct elf_file *file, struct runtime_build *build);

	/* Adds the thread's frames, if it has any, to an empty capture. False on any doubt. */
	bool (*read)(const struct runtime_instance *instance, const struct held_thread *thread,
		     struct snapshot *memory, struct runtime_memo *memo,
		     struct runtime_capture *capture);

	const struct jit_reader *jit; /* in place of `owns_function` and `read` */
};

static inline bool runtime_build_loops_at(const struct runtime_build *build, uint64_t offset)
{
	for (size_t i = 0; i < RUNTIME_LOOP_LIMIT; i++)
		if (offset - build->loops[i].offset < build->loops[i].size)
			return true;
	return false;
}

/* `capture` may be NULL. */
static inline bool runtime_capture_is_of(const struct runtime_capture *capture,
					 const struct runtime_instance *instance)
{
	return capture && capture->build == instance->build && capture->root == instance->root;
}

/* Whether some runtime owns a file of that path. */
bool runtime_owns_path(const char *path);

/* NULL if the file holds no interpreter. `path` is as the process saw it. */
struct runtime_build *runtime_build_new(const struct elf_file *file, const char *path);
void runtime_build_free(struct runtime_build *build);
DEFINE_FREEP(runtime_build);
