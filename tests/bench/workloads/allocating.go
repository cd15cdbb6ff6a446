// The workload of tests/bench/allocation.py, for Go. The argument is its MemProfileRate.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
)

var sink [1000][]int64
var ballast = make([]byte, 64<<20)

func cpuTime() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func main() {
	runtime.MemProfileRate, _ = strconv.Atoi(os.Args[1])
	for command := make([]byte, 1); ; {
		if count, _ := os.Stdin.Read(command); count == 0 {
			return
		}
		start := cpuTime()
		for i := 0; i < 100000; i++ {
			sink[i%len(sink)] = make([]int64, 6+i%2*38)
		}
		fmt.Printf("{\"cpu_ns\": %d, \"pauses\": {}}\n", cpuTime()-start)
	}
}
