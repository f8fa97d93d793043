package main

import (
	"log"
	"os"
	"syscall"
	"time"
)

const ackTimeout = 30 * time.Second

// A meter times a region, and switches perf's counters on for it.
type meter struct{ control, ack *os.File }

func newMeter(control, ack int) meter {
	// Go keeps a deadline only on a descriptor that does not block.
	if err := syscall.SetNonblock(ack, true); err != nil {
		log.Fatal(err)
	}
	return meter{os.NewFile(uintptr(control), "control"), os.NewFile(uintptr(ack), "ack")}
}

// measure runs the region once, and again until the seconds have passed.
func (m meter) measure(region func() error, seconds float64, gated bool) (reply, error) {
	counted := gated && m.tell("enable\n")
	cpuBefore, started := cpuSeconds(), time.Now()
	calls, err := 1, region()
	for ; err == nil && time.Since(started).Seconds() < seconds; calls++ {
		err = region()
	}
	spent, cpuSpent := time.Since(started).Seconds(), cpuSeconds()-cpuBefore
	counted = counted && m.tell("disable\n")
	return reply{"calls": calls, "seconds": spent, "cpu_seconds": cpuSpent, "counted": counted}, err
}

// tell says whether the command was acknowledged.
func (m meter) tell(command string) bool {
	if _, err := m.control.WriteString(command); err != nil {
		return false
	}
	m.ack.SetReadDeadline(time.Now().Add(ackTimeout))
	_, err := m.ack.Read(make([]byte, 64))
	return err == nil
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
