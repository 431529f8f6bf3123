/*
 * truth STEPS FAULTS arm64|armhf|riscv64|mipsel|ppc64el SYSROOT COMMAND...
 *
 * The ground-truth checker over qemu-user, since a 32-bit ARM kernel cannot step a process and the
 * host may be neither. Registers come through QEMU's debugger stub, and memory straight from its
 * process. Only the first thread is followed.
 */
#include "arch/arm/isa.h"
#include "arch/mips/isa.h"
#include "arch/power/isa.h"
#include "arch/riscv/isa.h"
#include "base/file.h"
#include "base/text.h"
#include "base/vector.h"
#include "tests/arm/stub.h"
#include "tests/truth/checker.h"
#include "unwind/walk/live.h"

#include <inttypes.h>

enum {
	CPSR_THUMB = 1 << 5,
	GDB_SIGTRAP = 5,
	QEMU_VECTOR_LENGTH = 512 / 64, /* its default, which the stub sends only on request */
};

struct machine_kind {
	const char *name;
	char *qemu;
	const struct arch *arch;
	uint64_t base; /* where QEMU is told to put the guest's address 0 */
	uint64_t size; /* above which mappings are QEMU's own */
	const struct isa *isa;
	uint64_t sigaction, sigreturn, rt_sigreturn;
	uint8_t handler_at; /* in the kernel's struct sigaction */
	/* In bytes, among the stub's registers; 0 for one that is at its DWARF number. */
	uint16_t pc_at, link_at;
	struct {
		uint32_t mask, load, store;
	} exclusive; /* the forms of a pair that stepping makes fail */
};

#define GIB(count) ((uint64_t)(count) << 30)

static const struct machine_kind kinds[] = {
	{ "arm64", "qemu-aarch64", &arch_arm64, 0, GIB(1024), &isa_a64, 134, 139, 139,
	  .exclusive = { 0x3fc00000, 0x08400000, 0x08000000 } },
	{ "armhf", "qemu-arm", &arch_arm, GIB(4), GIB(4), &isa_a32, 174, 119, 173, .pc_at = 0 },
	{ "riscv64", "qemu-riscv64", &arch_riscv64, 0, GIB(1024), &isa_riscv64, 134, 139, 139,
	  .pc_at = 0 },
	{ "mipsel", "qemu-mipsel", &arch_mipsel, GIB(4), GIB(4), &isa_mips, 4194, 4119, 4193,
	  .handler_at = 4, .pc_at = 37 * 4 },
	{ "ppc64el", "qemu-ppc64le", &arch_ppc64el, 0, GIB(1024), &isa_power, 173, 172, 172,
	  .pc_at = 32 * 8, .link_at = 34 * 8 + 4,
	  .exclusive = { 0xfc00077e, 0x7c000028, 0x7c00012c } },
};

struct emulated {
	struct target target;
	const struct machine_kind *kind;
	struct stub stub;
	unsigned pending_signal; /* by GDB's numbers */
	uint64_t handler;	 /* the last that was installed */
	uint64_t failed_store;	 /* the store-exclusive that was last stepped, or 0 */
	uint64_t interrupted;	 /* the pc that it will go back to */
};

static uint64_t little_endian_hex(const char *digits, unsigned size)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < 2 * size; i++)
		value |= (uint64_t)(digits[i] <= '9' ? digits[i] - '0' : digits[i] - 'a' + 10)
			 << 4 * (i ^ 1);
	return value;
}

/* The stub sends the registers in DWARF's order, and the CPSR last. */
static bool read_registers(struct emulated *emulated)
{
	struct target *target = &emulated->target;
	const unsigned word = target->arch->word_size;
	const char *digits = stub_ask(&emulated->stub, "g");
	const size_t length = strlen(digits);
	const struct machine_kind *kind = emulated->kind;

	if (length < 2 * (MAX(word * target->arch->pc, MAX(kind->pc_at, kind->link_at)) + word))
		return false;
	for (unsigned number = 0; number <= target->arch->pc; number++)
		registers_set(&target->registers, number,
			      little_endian_hex(digits + 2 * word * number, word));
	if (kind->pc_at)
		registers_set(&target->registers, target->arch->pc,
			      little_endian_hex(digits + 2 * kind->pc_at, word));
	if (kind->link_at)
		registers_set(&target->registers, target->arch->link,
			      little_endian_hex(digits + 2 * kind->link_at, word));
	target->registers.vector_length = QEMU_VECTOR_LENGTH;
	target->is_thumb =
		target->arch->has_thumb && little_endian_hex(digits + length - 8, 4) & CPSR_THUMB;
	return true;
}

static bool take_stop(struct emulated *emulated, const char *answer)
{
	if (answer[0] != 'T' && answer[0] != 'S')
		return false;

	const unsigned signal = (unsigned)little_endian_hex(answer + 1, 1);

	emulated->pending_signal = signal == GDB_SIGTRAP ? 0 : signal;
	return read_registers(emulated);
}

static bool run_to(struct emulated *emulated, uint64_t address)
{
	struct stub *stub = &emulated->stub;

	stub_ask(stub, "Z0,%" PRIx64 ",2", address);

	const bool stopped = take_stop(emulated, stub_ask(stub, "C%02x", emulated->pending_signal));

	stub_ask(stub, "z0,%" PRIx64 ",2", address);
	return stopped;
}

static size_t read_memory(struct target *target, uint64_t address, void *into, size_t size)
{
	return live_read(target->pid, ((struct emulated *)target)->kind->base + address, into,
			 size);
}

/* Where the thread goes on after the system call at its pc; 0 if there is none. */
static uint64_t after_system_call(struct emulated *emulated)
{
	struct target *target = &emulated->target;
	const struct machine_kind *kind = emulated->kind;
	const uint64_t *values = target->registers.value, pc = values[kind->arch->pc];
	const struct isa *isa = target->is_thumb ? &isa_thumb : kind->isa;
	const uint64_t number = values[isa->system_calls.number_register];
	const uint64_t action = values[kind->arch->call_arguments[1]];
	uint8_t bytes[4];
	const struct code code = { bytes, read_memory(target, pc, bytes, sizeof bytes), pc };
	struct op op;

	if (!op_decode(isa, &code, pc, &op) || op.kind != OP_SYSTEM_CALL)
		return 0;
	if (number == kind->sigaction && action)
		read_memory(target, action + kind->handler_at, &emulated->handler,
			    kind->arch->word_size);
	return number == kind->sigreturn || number == kind->rt_sigreturn ? emulated->interrupted
									 : pc + op.length;
}

/* A stop makes a store-exclusive fail, so the retry runs through to beyond it. */
static uint64_t after_exclusive_retry(struct emulated *emulated)
{
	const struct machine_kind *kind = emulated->kind;
	const uint64_t pc = emulated->target.registers.value[kind->arch->pc],
		       store = emulated->failed_store;
	uint32_t word = 0;

	if (!kind->exclusive.mask)
		return 0;
	read_memory(&emulated->target, pc, &word, sizeof word);
	if ((le32toh(word) & kind->exclusive.mask) == kind->exclusive.store)
		emulated->failed_store = pc;
	if ((le32toh(word) & kind->exclusive.mask) != kind->exclusive.load || !store)
		return 0;
	emulated->failed_store = 0;
	return store + sizeof word;
}

/* QEMU may stop in a delay slot, where no sample can. */
static bool step_instruction(struct emulated *emulated)
{
	struct target *target = &emulated->target;
	const uint64_t *pc = &target->registers.value[target->arch->pc], before = *pc;
	uint32_t word = 0;

	if (target->arch == &arch_mipsel)
		read_memory(target, before, &word, sizeof word);
	return take_stop(emulated, stub_ask(&emulated->stub, "s")) &&
	       (!mips_has_delay_slot(le32toh(word)) || *pc != before + 4 ||
		take_stop(emulated, stub_ask(&emulated->stub, "s")));
}

/* QEMU steps too far after a system call or a signal, so those use breakpoints. */
static enum target_step step(struct target *target)
{
	struct emulated *emulated = (struct emulated *)target;

	if (emulated->pending_signal) {
		emulated->interrupted = target->registers.value[target->arch->pc];
		return run_to(emulated, emulated->handler & ~UINT64_C(1)) ? TARGET_ENTERED_HANDLER
									  : TARGET_ENDED;
	}

	const uint64_t after_call = after_system_call(emulated);
	const uint64_t next = after_call ? after_call : after_exclusive_retry(emulated);

	if (next)
		return run_to(emulated, next) ? TARGET_STEPPED : TARGET_ENDED;
	return step_instruction(emulated) ? TARGET_STEPPED : TARGET_ENDED;
}

/* QEMU maps the guest's code as plain read-only memory. */
static void list_mappings(struct target *target, target_mapping_visitor *visit, void *context)
{
	const struct machine_kind *kind = ((struct emulated *)target)->kind;
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/maps", target->pid);
	CLEANUP(file_fclosep) FILE *maps = fopen(path, "r");
	char line[4096];

	while (maps && fgets(line, sizeof line, maps)) {
		struct mapping mapping = { 0 };
		uint64_t end;
		int name_at = 0;

		line[strcspn(line, "\n")] = 0;
		sscanf(line, "%" SCNx64 "-%" SCNx64 " r-%*s %" SCNx64 " %*s %*s %n", &mapping.start,
		       &end, &mapping.offset, &name_at);
		if (!name_at || mapping.start - kind->base >= kind->size)
			continue;
		mapping.length = end - mapping.start;
		mapping.start -= kind->base;
		mapping.path = line[name_at] ? line + name_at : "//anon";
		/* A signal's trampoline begins a page here, so no byte of it would precede a
		 * return. */
		if (!line[name_at] && !kind->base) {
			mapping.start--;
			mapping.length++;
		}
		visit(context, &mapping);
	}
}

static bool start(struct emulated *emulated, char *sysroot, char **command, struct error *error)
{
	const struct machine_kind *kind = emulated->kind;
	AUTO_FREE char *base = xasprintf("%#" PRIx64, kind->base);
	CLEANUP(vector_fini) VECTOR(char *) words = { 0 };
	char *options[] = { kind->qemu, "-L", sysroot, "-B", base };

	for (size_t i = 0; i < ARRAY_COUNT(options) - (kind->base ? 0 : 2); i++)
		vector_push(&words, options[i]);
	do
		vector_push(&words, *command);
	while (*command++);
	if (!stub_start(&emulated->stub, words.items, error))
		return false;
	emulated->target = (struct target){
		.arch = kind->arch,
		.pid = (uint32_t)emulated->stub.pid,
		.step = step,
		.read = read_memory,
		.list_mappings = list_mappings,
	};
	/* Until this is asked for, the stub for Power sends more registers, or crashes. */
	if (kind->arch == &arch_ppc64el)
		stub_ask(&emulated->stub, "qXfer:features:read:target.xml:0,1");
	return read_registers(emulated) ||
	       error_set(error, "%s's stub does not answer", kind->qemu);
}

int main(int argc, char **argv)
{
	struct emulated emulated = { 0 };
	struct error error;

	for (size_t i = 0; argc > 5 && i < ARRAY_COUNT(kinds); i++)
		if (text_equal(argv[3], kinds[i].name))
			emulated.kind = &kinds[i];
	if (!emulated.kind) {
		fputs("usage: truth STEPS FAULTS ARCH SYSROOT COMMAND [ARG]...\n", stderr);
		return 2;
	}

	const struct checker_options options = { strtoull(argv[1], NULL, 10), false,
						 (unsigned)strtoul(argv[2], NULL, 10) };
	const bool started = start(&emulated, argv[4], argv + 5, &error);

	if (started)
		checker_run(&emulated.target, &options);
	else
		error_print(&error);
	stub_fini(&emulated.stub);
	return !started;
}
