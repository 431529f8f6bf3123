/* Preloaded, makes the kernel seem to be of an architecture that cgprof has no table for. */
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *name)
{
	const int result = (int)syscall(SYS_uname, name);

	memcpy(name->machine, "s390x", sizeof "s390x");
	return result;
}
