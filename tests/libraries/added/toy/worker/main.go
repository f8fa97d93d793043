// The worker of a toy backend of gates. The manual's page on the worker protocol specifies it.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"
)

const protocolVersion = 1

// A request has the fields of every command. Those that its own command lacks stay zero.
type request struct {
	Command         string
	Version         int
	Parameters      struct{ Security *int }
	Steps           string
	Keys            string
	Path            string
	Case            int
	Values          []int
	MinSeconds      float64 `json:"min_seconds"`
	Gated           bool
	Restart         bool
	RevealsBranches bool `json:"reveals_branches"`
	IsBranch        bool `json:"is_branch"`
}

type reply map[string]any

func main() {
	if len(os.Args) != 5 {
		log.Fatal("fhecast starts this worker, with the descriptors: commands replies control ack")
	}
	commands, replies := json.NewDecoder(pipe(1)), json.NewEncoder(pipe(2))
	meter := newMeter(descriptor(3), descriptor(4))
	// Each role has its own state, so the server's commands cannot reach a secret key.
	plans, client, server := &planRunner{meter: meter}, &keyholder{}, &evaluator{meter: meter}
	handlers := map[string]func(request) (reply, error){
		"open":           plans.open,
		"load":           plans.load,
		"sample":         plans.sample,
		"finish":         plans.finish,
		"open_keyholder": client.open,
		"export_keys":    client.exportKeys,
		"encrypt":        client.encrypt,
		"decrypt":        client.decrypt,
		"open_evaluator": server.open,
		"receive":        server.receive,
		"evaluate":       server.evaluate,
	}
	for {
		var asked request
		if err := commands.Decode(&asked); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		handle, isKnown := handlers[asked.Command]
		if !isKnown {
			handle = refuse
		}
		answer, err := handle(asked)
		if err != nil {
			answer = reply{"error": "refusal", "message": err.Error()}
		}
		if err := replies.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}

func refuse(asked request) (reply, error) {
	return nil, fmt.Errorf("there is no command %q", asked.Command)
}

// checkOpening is for the three commands that open a worker.
func checkOpening(asked request) error {
	if asked.Version != protocolVersion {
		return fmt.Errorf("the toy speaks version %d, not %d", protocolVersion, asked.Version)
	}
	if bits := asked.Parameters.Security; bits != nil {
		return fmt.Errorf("the toy is insecure, and cannot give %d bits of security", *bits)
	}
	return nil
}

func opened(started time.Time) reply {
	library := map[string]string{"name": "toy", "version": "1"}
	return reply{"library": library, "threads": 1, "seconds": time.Since(started).Seconds()}
}

func pipe(argument int) *os.File { return os.NewFile(uintptr(descriptor(argument)), "pipe") }

func descriptor(argument int) int {
	number, err := strconv.Atoi(os.Args[argument])
	if err != nil {
		log.Fatal(err)
	}
	return number
}
