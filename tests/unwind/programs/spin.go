// Spends its time in a goroutine.
package main

//go:noinline
func leaf() (x int) {
	for i := 0; i < 1000000; i++ {
		x = x*31 + i
	}
	return
}

//go:noinline
func inner(done chan int) {
	total := 0
	for i := 0; i < 300; i++ {
		total += leaf()
	}
	done <- total
}

func main() {
	done := make(chan int)
	go inner(done)
	<-done
}
