// Spends its time in mix, which is too large to be inlined unless a profile says that it is hot.
package main

import "syscall"

func mix(x uint64) uint64 {
	x = (x^x>>30)*0xbf58476d1ce4e5b9 + (x^x>>27)*0x94d049bb133111eb + x>>31
	x = (x^x>>29)*0xbf58476d1ce4e5b9 + (x^x>>26)*0x94d049bb133111eb + x>>30
	x = (x^x>>28)*0xbf58476d1ce4e5b9 + (x^x>>25)*0x94d049bb133111eb + x>>29
	x = (x^x>>27)*0xbf58476d1ce4e5b9 + (x^x>>24)*0x94d049bb133111eb + x>>28
	x = (x^x>>26)*0xbf58476d1ce4e5b9 + (x^x>>23)*0x94d049bb133111eb + x>>27
	return x
}

// Small enough to be inlined, so the hot call is made from inlined code.
func step(x uint64) uint64 {
	return mix(x)
}

func main() {
	var usage syscall.Rusage
	x := uint64(1)

	for usage.Utime.Nano() < 200e6 {
		for i := 0; i < 100000; i++ {
			x = step(x)
		}
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
	println(x)
}
