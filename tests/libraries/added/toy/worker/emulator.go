package main

import (
	"encoding/gob"
	"errors"
	"os"
	"time"
)

// A keyholder is the emulator's client. It alone has the secret key.
type keyholder struct {
	secret          *secretKey
	revealsBranches bool
}

func (k *keyholder) open(asked request) (reply, error) {
	if err := checkOpening(asked); err != nil {
		return nil, err
	}
	k.secret = newSecretKey()
	return reply{}, nil
}

func (k *keyholder) exportKeys(asked request) (reply, error) {
	return reply{}, write(asked.Path, k.secret.newEvaluationKey())
}

func (k *keyholder) encrypt(asked request) (reply, error) {
	k.revealsBranches = k.revealsBranches || asked.RevealsBranches
	inputs := make([]ciphertext, len(asked.Values))
	for i, bit := range asked.Values {
		inputs[i] = k.secret.encrypt(bit)
	}
	return reply{}, write(asked.Path, inputs)
}

func (k *keyholder) decrypt(asked request) (reply, error) {
	if asked.IsBranch && !k.revealsBranches {
		return nil, errors.New("the client was not asked to reveal branches")
	}
	revealed, err := read[[]ciphertext](asked.Path)
	bits := make([]int, len(revealed))
	for i, c := range revealed {
		bits[i] = k.secret.decrypt(c)
	}
	return reply{"values": bits}, err
}

// An evaluator is the emulator's server. It sees the evaluation key and ciphertexts.
type evaluator struct {
	meter   meter
	key     *evaluationKey
	inputs  [][]ciphertext // by case
	machine machine
}

func (e *evaluator) open(asked request) (_ reply, err error) {
	if err := checkOpening(asked); err != nil {
		return nil, err
	}
	started := time.Now()
	e.key, err = read[*evaluationKey](asked.Keys)
	return opened(started), err
}

func (e *evaluator) receive(asked request) (reply, error) {
	inputs, err := read[[]ciphertext](asked.Path)
	e.inputs = append(e.inputs, inputs)
	return reply{"case": len(e.inputs) - 1}, err
}

func (e *evaluator) evaluate(asked request) (reply, error) {
	head, steps, err := readSteps(asked.Steps)
	if err != nil {
		return nil, err
	}
	if asked.Restart {
		e.machine = newMachine(e.key, nil)
		for position, input := range e.inputs[asked.Case] {
			e.machine.ciphertexts[position] = &input
		}
	}
	stretch := func() error { return e.machine.run(head.First, steps) }
	timing, err := e.meter.measure(stretch, 0, asked.Gated)
	if err != nil {
		return nil, err
	}
	revealed := make([]ciphertext, len(head.Reveal))
	for i, position := range head.Reveal {
		revealed[i] = *e.machine.ciphertexts[position]
	}
	return timing, write(asked.Path, revealed)
}

// write does not use os.Create, which opens for reading too, and so would not wait for a named
// pipe's reader.
func write(path string, value any) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(value), file.Close())
}

func read[T any](path string) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	err = gob.NewDecoder(file).Decode(&value)
	return value, err
}
