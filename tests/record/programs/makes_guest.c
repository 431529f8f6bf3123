/* makes_guest ioctl|syscall: asks no device for a KVM guest, and fails if a timer is left. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KVM_CREATE_VM _IO(0xae, 1)

int main(int argc, char **argv)
{
	const long result = argc > 1 && strcmp(argv[1], "ioctl") == 0
				    ? ioctl(-1, KVM_CREATE_VM, 0)
				    : syscall(SYS_ioctl, -1, KVM_CREATE_VM, 0);

	if (result != -1 || errno != EBADF)
		return 1;

	FILE *timers = fopen("/proc/self/timers", "r");

	return timers && getc(timers) != EOF ? 2 : 0;
}
