/*
 * truth STEPS FAULTS arm64|armhf SYSROOT COMMAND...
 *
 * The ground-truth checker over qemu-user, since a 32-bit ARM kernel cannot step a process and the
 * host may be neither. Registers come through QEMU's debugger stub, and memory straight from its
 * process. Only the first thread is followed.
 */
#include "arch/arm/isa.h"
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
};

struct machine_kind {
	const char *name;
	char *qemu;
	const struct arch *arch;
	uint64_t base; /* where QEMU is told to put the guest's address 0 */
	uint64_t size; /* above which mappings are QEMU's own */
	uint8_t call_register;
	uint64_t sigaction, sigreturn, rt_sigreturn;
};

static const struct machine_kind kinds[] = {
	{ "arm64", "qemu-aarch64", &arch_arm64, 0, UINT64_C(1) << 40, 8, 134, 139, 139 },
	{ "armhf", "qemu-arm", &arch_arm, UINT64_C(1) << 32, UINT64_C(1) << 32, ARM_R7, 174, 119,
	  173 },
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

	if (length <= 2 * word * (target->arch->pc + 1u))
		return false;
	for (unsigned number = 0; number <= target->arch->pc; number++)
		registers_set(&target->registers, number,
			      little_endian_hex(digits + 2 * word * number, word));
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
	const uint64_t number = values[kind->call_register];
	const struct isa *isa = target->is_thumb	? &isa_thumb
				: kind->arch->has_thumb ? &isa_a32
							: &isa_a64;
	uint8_t bytes[4];
	const struct code code = { bytes, read_memory(target, pc, bytes, sizeof bytes), pc };
	struct op op;

	if (!op_decode(isa, &code, pc, &op) || op.kind != OP_SYSTEM_CALL)
		return 0;
	if (number == kind->sigaction && values[1])
		read_memory(target, values[1], &emulated->handler, kind->arch->word_size);
	return number == kind->sigreturn || number == kind->rt_sigreturn ? emulated->interrupted
									 : pc + op.length;
}

/* On arm64 every stop makes a store-exclusive fail, so the retry runs through to beyond it. */
static uint64_t after_exclusive_retry(struct emulated *emulated)
{
	const uint32_t form_mask = 0x3fc00000, store_form = 0x08000000, load_form = 0x08400000;
	const uint64_t pc = emulated->target.registers.value[ARM64_PC],
		       store = emulated->failed_store;
	uint32_t word = 0;

	if (emulated->kind->arch != &arch_arm64)
		return 0;
	read_memory(&emulated->target, pc, &word, sizeof word);
	if ((le32toh(word) & form_mask) == store_form)
		emulated->failed_store = pc;
	if ((le32toh(word) & form_mask) != load_form || !store)
		return 0;
	emulated->failed_store = 0;
	return store + sizeof word;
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
	return take_stop(emulated, stub_ask(&emulated->stub, "s")) ? TARGET_STEPPED : TARGET_ENDED;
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
		fputs("usage: truth STEPS FAULTS arm64|armhf SYSROOT COMMAND [ARG]...\n", stderr);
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
