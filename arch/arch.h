/*
 * All that differs between architectures, as one table for each. Every table is built on every
 * host and chosen for each process at run time. Hooks are pure functions of untrusted bytes.
 *
 * Code outside arch/ reads a table, and never asks which one it is. What only cgreport needs is in
 * a second table (display.h), so that cgrec does not link it.
 *
 * unwind/rules/choice.c has the order in which the hooks and the tables are asked for a rule.
 */
#pragma once

#include "arch/id.h"
#include "arch/program.h"
#include "arch/rule.h"
#include "arch/site.h"

#define REGISTER_BIT(number) (UINT64_C(1) << (number))
#define REGISTER_RANGE(first, last) (2 * REGISTER_BIT(last) - REGISTER_BIT(first))

enum {
	SYSTEM_CALL_ARGUMENT_COUNT = 6,
	LONGEST_PLAIN_CALL = 7, /* in bytes, on any architecture, without prefixes */
	NAMED_SLOT_LIMIT = 2,
};

/* One register of PERF_SAMPLE_REGS_USER: its bit in the kernel's mask, and its DWARF number. */
struct perf_register {
	uint8_t perf;
	uint8_t dwarf;
};

#define SAME_NUMBER(number)                                                                        \
	{                                                                                          \
		number, number                                                                     \
	}
#define SAME_FIVE(first)                                                                           \
	SAME_NUMBER(first), SAME_NUMBER((first) + 1), SAME_NUMBER((first) + 2),                    \
		SAME_NUMBER((first) + 3), SAME_NUMBER((first) + 4)

struct perf_layout {
	const struct perf_register *registers;
	size_t count;
};

/* Which frames that save fp just below their return address are in the kernel's chain. */
enum frame_records {
	RECORDS_NONE, /* no compiler has the layout that the kernel follows */
	RECORDS_IF_CFA_FROM_FP,
	RECORDS_ALWAYS, /* the ABI has fp point there, though the CFA counts from sp */
};

/* Where the tables of an architecture's usual toolchains are missing or untrue. */
enum table_fault {
	TABLES_OMIT_LOADER_ENTRY = 1 << 0,
	TABLES_SHARE_ROOT_ROW = 1 << 1,	 /* with a thunk that _start calls */
	TABLES_END_THROW_EARLY = 1 << 2, /* its last rows describe the handler's frame */
	TABLES_OMIT_GO_FRAME_RECORD = 1 << 3,
};

struct patcher;

/* R_* numbers; 0 where there is none. */
struct relocation_types {
	uint16_t absolute_32, absolute_64;
	uint16_t relative;
	uint16_t indirect; /* IRELATIVE */
};

/* How Linux behaves on an architecture. */
struct kernel_traits {
	bool runs_where_linked; /* it has no KASLR */
	bool has_modules_near_text;
	/* Its unwinder gives the last address unchecked, and that is often a stray word. */
	bool has_stray_root;
	bool has_conditional_probes; /* a probe fires only if its instruction's condition holds */
	bool lacks_compat_uprobes;
	bool defers_cpu_timers; /* POSIX_CPU_TIMERS_TASK_WORK, since 5.16 */
	/* A precise event's registers may be those of a later instruction than its address. */
	bool precise_samples_skid;
	uint8_t breakpoint_length;   /* perf_event_attr.bp_len, for an instruction */
	const char *has_dumps_since; /* the first release with stack dumps, if later than 3.7 */
};

/* A function that the kernel puts at one address in every process, and that no file holds. */
struct kernel_helper {
	const char *name;
	uint16_t offset, size;
	uint16_t leaf_size; /* for so many bytes, every kernel's has left sp and lr alone */
};

#define HELPER_PAGE_PATH "[vectors]"

struct helper_page {
	uint64_t start, end;
	const struct kernel_helper *helpers;
	size_t count;
};

/* How HotSpot's interpreter uses the machine. Registers have their DWARF numbers. */
struct hotspot_traits {
	int8_t bytecode_slot;	/* in words from fp: the bytecode pointer, as of the last call */
	uint8_t bytecode;	/* the same while the method runs */
	uint8_t return_address; /* while a method is entered, if it is not on top of the stack */
	struct code sets_frame; /* the instructions that point fp at a method's new frame */
	/* The caller's own sp as a method is entered: before version 20, and since. */
	struct hotspot_sender {
		uint8_t number;
		struct code is_set_by; /* the instruction, in the adapter from compiled code */
	} senders[2];
};

struct arch {
	enum arch_id id;
	const char *name;	      /* as FACT_ARCH spells it */
	const char *name_patterns[3]; /* globs for that name, uname's and perf's */
	uint8_t word_size;
	bool packs_wide_integers; /* in a struct, those of 64 bits are aligned to 4 bytes */
	uint8_t instruction_alignment;
	uint8_t direct_call_size;
	uint8_t v8_exit_size; /* of V8's call of its deoptimiser; 0 where its frames are not known
			       */

	uint16_t elf_machine; /* EM_* */
	/* With other word sizes and with big-endian code, which are not this architecture. */
	bool shares_elf_machine;
	struct relocation_types relocations;
	bool branches_count_from_end; /* of the instruction, so addends make up for its length */
	bool has_mapping_symbols;     /* $x, $d and the like, which part code from data */
	bool has_exidx;		      /* PT_ARM_EXIDX */

	struct kernel_traits kernel;
	struct helper_page helper_page; /* or all zero */

	/* DWARF numbers. `link` is the column of the return address. */
	uint8_t pc, sp, fp, link;
	uint8_t link_column; /* if that is beyond REGISTER_LIMIT, so that `link` stands in; else 0
			      */
	uint8_t exception_register; /* carries one to its handler, and is saved only for that */
	bool has_back_chain;	    /* during a call, the word at sp is the CFA */
	bool has_link_register;	    /* or else calls push the return address */
	uint64_t callee_saved;	    /* REGISTER_BIT()s, without sp and pc */
	bool has_thumb;		    /* bit 0 of a return address or symbol marks Thumb code */
	/* Bits of a return address that may hold a signature, under the smallest address size. */
	uint64_t pointer_mask;
	/* The number, for DWARF and perf alike, of `vector_length` in struct registers; or 0. */
	uint8_t vector_length_register;
	enum frame_records frame_records;
	unsigned table_faults; /* enum table_fault */

	struct perf_layout perf;	/* a task of this architecture under its own kernel */
	enum arch_id compat;		/* the 32-bit tasks that this kernel can run, or 0 */
	struct perf_layout compat_perf; /* and their registers under it */

	/* Whether this kernel alone has such a sample_regs_user. May be NULL. */
	bool (*owns_perf_mask)(uint64_t mask);

	/* The registers that hold a system call's arguments, and keep them while it waits. */
	uint8_t call_arguments[SYSTEM_CALL_ARGUMENT_COUNT];

	/* How C libraries enter execve: the bytes that end at the pc. May be empty. */
	struct code exec_call;

	/* False if the bytes are cut short or are no instruction. */
	bool (*decode)(const struct code *code, uint64_t address, bool thumb,
		       struct instruction *instruction);

	/* Whether the instruction at the start of `bytes` is a no-op that assemblers align with. */
	bool (*is_padding)(struct cursor bytes, unsigned length);

	/* Whether a call instruction ends just before `address`. */
	bool (*follows_call)(const struct code *code, uint64_t address, bool thumb);

	/*
	 * The rule of a signal return trampoline, known by its instructions, with RULE_SIGNAL; or
	 * of other code that is returned to, such as a coroutine's root. A return address that has
	 * such a rule need not follow a call. May be NULL.
	 */
	bool (*signal_rule)(const struct site *site, struct rule *rule);

	/*
	 * A rule where there is no CFI: from the architecture's own tables, the instructions or the
	 * frame pointer, or RULE_ROOT. False cuts the stack here. `rule` arrives all zero.
	 */
	bool (*find_rule)(const struct site *site, struct rule *rule);

	/*
	 * Amends what CFI gave for an interrupted pc: sets RULE_THUMB, and mends prologues and
	 * epilogues that the compiler left undescribed. May be NULL.
	 */
	void (*correct_rule)(const struct site *site, struct rule *rule);

	/*
	 * For a rule whose CFA counts from another register than sp: how far above sp that register
	 * points. False unless the code proves that this is so on every way to the site. May be
	 * NULL.
	 */
	bool (*find_frame_base)(const struct site *site, const struct rule *rule,
				int32_t *above_sp);

	/* The GOT slot through which a PLT entry jumps. May be NULL. */
	bool (*stub_slot)(const struct code *code, uint64_t address, uint64_t *slot);

	/* Reports every entry of a PLT section. May be NULL. */
	void (*find_stubs)(struct stub_scan *scan);

	/*
	 * The GOT slots that the instruction which ends at `end` may read. Returns how many. NULL
	 * where it takes several instructions to name one.
	 */
	unsigned (*named_slots)(const struct code *code, uint64_t end, uint64_t got,
				uint64_t slots[NAMED_SLOT_LIMIT]);

	/*
	 * Fills an empty list with the likely starts of functions, sorted. That keeps an unnamed
	 * function's samples together, but no walk relies on it. NULL where .eh_frame lists them
	 * all.
	 */
	void (*guess_starts)(const struct program *program, address_list *starts);

	/* Adds an address in each piece of code that seems to take the address `target`. */
	void (*find_uses)(const struct program *program, uint64_t target, address_list *uses);

	const struct hotspot_traits *hotspot; /* NULL where Java is not read */

	/* NULL where calls cannot be counted by patching. */
	const struct patcher *patcher;

	/* At a site with RULE_CLONES: whether this is the thread that the call has just made. */
	bool (*is_new_thread)(const struct registers *registers);

	/* Frees what a hook left in `*site->notes`. May be NULL. */
	void (*free_notes)(void *notes);
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm, arch_riscv64, arch_mipsel,
	arch_ppc64el;

/* Each is NULL for an architecture that cannot be walked. */
const struct arch *arch_by_id(enum arch_id id);
const struct arch *arch_by_elf_machine(unsigned machine);
const struct arch *arch_by_elf_header(unsigned machine, unsigned word_size, bool big_endian);
/* Takes our names and uname's: aarch64, armv7l, i686 and so on. */
const struct arch *arch_by_name(const char *name);

/* NULL unless the mask tells the kernel's architecture. */
const struct arch *arch_by_perf_mask(uint64_t mask);

/* Like arch_by_id(), but for an unknown architecture a table of zeroes, with no hooks. */
const struct arch *arch_traits(enum arch_id id);

/* A 64-bit table with no quirks, for when nothing tells the architecture and any will do. */
const struct arch *arch_fallback(void);

/* The other architecture whose tasks can share a kernel with this one's, or ARCH_UNKNOWN. */
enum arch_id arch_sibling(enum arch_id id);

/* By EM_*, since code that cannot be walked is still named. */
bool arch_has_mapping_symbols(unsigned machine);

/* A symbol's or a pointer's value as an address of code: without the Thumb bit. */
static inline uint64_t arch_code_address(const struct arch *arch, uint64_t value)
{
	return value & ~(uint64_t)arch->has_thumb;
}

/* The register that a column of CFI describes; REGISTER_LIMIT or more for one that we lack. */
static inline uint64_t arch_column_register(const struct arch *arch, uint64_t column)
{
	return arch->link_column && column == arch->link_column ? arch->link : column;
}

/* At a function's first instruction, with `stack` at its sp. */
static inline uint64_t arch_entry_return_address(const struct arch *arch,
						 const struct registers *registers,
						 struct cursor stack)
{
	return arch->has_link_register ? registers->value[arch->link]
				       : cursor_word(&stack, arch->word_size);
}

/* Where the call that ends just before `address` goes, if the instruction says. */
bool arch_call_target(const struct arch *arch, const struct code *code, uint64_t address,
		      bool thumb, uint64_t *target);

/* The helper at an offset in HELPER_PAGE_PATH, or NULL. */
const struct kernel_helper *arch_find_helper(const struct arch *arch, uint64_t offset);

/* What to ask this kernel for in perf_event_attr.sample_regs_user. */
uint64_t arch_perf_mask(const struct arch *kernel);

/*
 * Reads PERF_SAMPLE_REGS_USER's values, one u64 for each bit of `mask`, and returns the task's
 * architecture. `is_32_bit` is whether the sample's ABI is PERF_SAMPLE_REGS_ABI_32.
 */
const struct arch *arch_read_perf_registers(const struct arch *kernel, bool is_32_bit,
					    uint64_t mask, struct cursor values,
					    struct registers *registers);

/* The task's sp alone, or 0. */
uint64_t arch_read_perf_sp(const struct arch *kernel, bool is_32_bit, uint64_t mask,
			   struct cursor *values);
