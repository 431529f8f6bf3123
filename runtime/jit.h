/*
 * Runtimes that compile their language, and keep its frames on the machine stack.
 *
 * The kernel's dump has those frames as they were at the sample, so no thread is held. But what
 * they refer to is read from the process later, and may have been moved, freed or used again by
 * then. A reader must prove that it was not, or leave the frame in doubt.
 */
#pragma once

#include "arch/arch.h"
#include "libsample/event.h"
#include "runtime/snapshot.h"

struct runtime_instance;
struct space;

enum jit_code {
	JIT_CODE_OTHER,
	JIT_CODE_GENERATED, /* in no ELF file */
	JIT_CODE_RUNTIME,   /* in the runtime's own file */
};

enum jit_role {
	JIT_NATIVE,   /* it is left as it is */
	JIT_FUNCTION, /* `place` is a function of the language, perhaps inlined into others */
	JIT_STUB,     /* `place` names generated code that is no function */
	JIT_HIDDEN,   /* the runtime's glue; it may have a `place` */
	JIT_DOUBTED,  /* the stack is not whole; a `place` may say so */
	JIT_UNLINKED, /* `place` stands for outer frames that are not on the machine stack */
};

struct jit_frame {
	uint64_t pc;
	uint64_t sp;
	uint64_t fp;	 /* or 0 */
	uint64_t offset; /* of pc in its image */
	bool is_return;	 /* or else it was interrupted */
	enum jit_code code;

	/* The reader sets these. */
	enum jit_role role;
	place_id place;
};

struct jit_caller {
	uint64_t pc; /* a return address */
	uint64_t sp;
	uint64_t fp; /* or 0 */
};

enum jit_step {
	JIT_PASS, /* the walker's own rules decide */
	JIT_STEPPED,
	JIT_CUT,
};

struct jit_names {
	struct catalog *catalog;
	size_t bytes; /* that the catalog has had to keep */
};

struct jit_sample {
	const struct arch *arch;
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	uint64_t (*now)(void); /* on the same clock */

	const struct registers *registers; /* of the innermost frame */
	const struct registers *stepped;   /* in step(), of that frame */
	struct stack_view stacks[2];
	uint64_t missing;	  /* the last address that jit_stack_word() lacked */
	struct jit_frame *frames; /* innermost first */
	size_t frame_count;

	const struct space *space; /* or NULL */
	memory_fetcher *fetch;
	struct snapshot *memory; /* read after the sample, and kept until jit_reread() */
	struct jit_names *names;
};

struct jit_reader {
	/* For one process, whose runtime may not have started yet. */
	void *(*new_state)(const struct runtime_instance *instance);
	void (*free_state)(void *state);

	/*
	 * Called before each walk, and once with no stack when the process is found. Returns NULL,
	 * or a constant text on why the process cannot be read, which skips the rest. May be NULL.
	 */
	const char *(*begin)(void *state, struct jit_sample *sample);

	/*
	 * Called for the sample's outermost frame so far, and again if the walk gets more of the
	 * stack. May be NULL.
	 */
	enum jit_step (*step)(void *state, struct jit_sample *sample, struct jit_frame *frame,
			      struct jit_caller *caller);

	/* Called after the walk, whole or not, to give the frames their roles. May be NULL. */
	void (*name)(void *state, struct jit_sample *sample);
};

struct jit_function {
	const char *name;
	const char *file; /* NULL for a stub */
	uint32_t line;
	uint32_t first_line;
	place_id inlined_into;
};

/* The id lasts as long as the recording. 0 once there are too many names, or inlined too deeply. */
place_id jit_place(struct jit_sample *sample, const struct jit_function *function);

/* A word of the stack as it was at the sample. */
bool jit_stack_word(struct jit_sample *sample, uint64_t address, uint64_t *word);

/* A return address without its signature. */
uint64_t jit_code_address(const struct jit_sample *sample, uint64_t word);

/* Whether code was mapped there at the sample. */
bool jit_is_code(const struct jit_sample *sample, uint64_t address);

/* Forgets what `memory` holds, and that a read of it failed. */
void jit_reread(struct jit_sample *sample);

/* Reads the process now, past `memory`. */
bool jit_read(struct jit_sample *sample, uint64_t address, void *into, size_t size);
