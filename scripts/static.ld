/* Leaves out of the static programs what they never use, to keep cgrec under 2 MB. */

/* libdw's disassemblers, and its tables for other machines, which it skips where they are null. */
i386_disasm = 0; x86_64_disasm = 0; riscv_disasm = 0;
alpha_init = 0; bpf_init = 0; csky_init = 0; ia64_init = 0; m68k_init = 0; ppc_init = 0;
s390_init = 0; sh_init = 0; sparc_init = 0;

/* Its readers of core files, return values and ARM attributes, which only its tools call. */
aarch64_core_note = 0; arm_core_note = 0; i386_core_note = 0; x32_core_note = 0;
x86_64_core_note = 0; aarch64_return_value_location = 0; arm_return_value_location = 0;
i386_return_value_location = 0; x86_64_return_value_location = 0; arm_check_object_attribute = 0;
ppc64_core_note = 0; ppc64_return_value_location = 0; riscv_core_note = 0; riscv64_core_note = 0;

/* The compressor of libelf 0.189 and later. Sections are only ever decompressed. */
ZSTD_createCCtx = 0; ZSTD_compressStream2 = 0; ZSTD_freeCCtx = 0;

/* The user database, and DNS behind it, which glob() would consult only for a tilde. */
__getpwnam_r = 0; __getlogin_r = 0; getpwnam_r = 0;

/* Only pthread_cancel() and pthread_exit() would unwind these programs. */
SECTIONS { /DISCARD/ : { EXCLUDE_FILE(*crt*.o) *(.eh_frame) } } INSERT AFTER .text;
_Unwind_Resume = 0; _Unwind_ForcedUnwind = 0; _Unwind_GetCFA = 0; __gcc_personality_v0 = 0;
