/* usage: bpf N. Loads a BPF program called "busy_filter", and runs it N thousand times. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	LENGTH = 3000
};

int main(int argc, char **argv)
{
	static struct bpf_insn code[LENGTH];
	static char packet[64];

	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 };
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3 };
	code[LENGTH - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };

	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = LENGTH,
				       .prog_name = "busy_filter" };
	static union bpf_attr run;

	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "MIT";
	run.test.prog_fd = (uint32_t)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof packet;
	run.test.repeat = 1000;
	puts("loaded");
	fflush(stdout);
	for (int rounds = atoi(argv[argc - 1]); rounds; rounds--)
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof run) != 0)
			return 1;
	return 0;
}
