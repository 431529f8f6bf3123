/* The size of opaque()'s frame is in a variable, so that only a table can tell it. For x86-64. */
long frame_size = 40;
static volatile long sink;

void opaque(void);

__attribute__((noinline)) void leaf(void)
{
	for (long i = 0; i < 100000000; i++)
		sink += i;
}

__asm__(".text; .type opaque, @function\n"
	"opaque: .cfi_startproc\n"
	"sub frame_size(%rip), %rsp; .cfi_adjust_cfa_offset 40\n"
	"call leaf\n"
	"add frame_size(%rip), %rsp; .cfi_adjust_cfa_offset -40\n"
	"ret; .cfi_endproc; .size opaque, . - opaque");

int main(void)
{
	opaque();
	return sink < 0;
}
