package main

import (
	"encoding/json"
	"fmt"
	"os"
)

type step struct {
	Op      string
	Args    []int
	Negated int
	Value   int
	Frees   []int
	Recipe  string
}

// A header has the fields of a plan's and of a stretch's.
type header struct {
	Steps, Start, Stop, First int
	Outputs, Reveal           []int
}

func readSteps(path string) (head header, steps []step, err error) {
	file, err := os.Open(path)
	if err != nil {
		return head, nil, err
	}
	defer file.Close()
	lines := json.NewDecoder(file)
	err = lines.Decode(&head)
	steps = make([]step, head.Steps)
	for i := 0; err == nil && i < len(steps); i++ {
		err = lines.Decode(&steps[i])
	}
	return head, steps, err
}

// A machine turns steps into the library's calls, and holds their results by position.
type machine struct {
	key         *evaluationKey
	secret      *secretKey // nil on the emulator's server
	ciphertexts map[int]*ciphertext
	decrypted   map[int]int
}

func newMachine(key *evaluationKey, secret *secretKey) machine {
	return machine{key, secret, map[int]*ciphertext{}, map[int]int{}}
}

func (m machine) run(first int, steps []step) error {
	for i, s := range steps {
		if err := m.perform(first+i, s); err != nil {
			return err
		}
		for _, position := range s.Frees {
			delete(m.ciphertexts, position)
		}
	}
	return nil
}

func (m machine) perform(position int, s step) error {
	var x [3]ciphertext
	for i, arg := range s.Args {
		operand, isHeld := m.ciphertexts[arg]
		if !isHeld {
			return fmt.Errorf("step %d reads position %d, which holds nothing", position, arg)
		}
		if x[i] = *operand; s.Negated>>i&1 == 1 {
			x[i] = not(x[i])
		}
	}
	var result ciphertext
	switch key := m.key; s.Op {
	case "encrypt":
		result = m.secret.encrypt(s.Value)
	case "decrypt":
		m.decrypted[position] = m.secret.decrypt(x[0])
		return nil
	case "not":
		result = not(x[0])
	case "and":
		result = key.and(x[0], x[1])
	case "or":
		result = key.or(x[0], x[1])
	case "xor":
		result = key.xor(x[0], x[1])
	case "nand":
		result = not(key.and(x[0], x[1]))
	case "nor":
		result = not(key.or(x[0], x[1]))
	case "xnor":
		result = not(key.xor(x[0], x[1]))
	case "majority":
		result = key.majority(x[0], x[1], x[2])
	case "cmux":
		result = key.or(key.and(x[0], not(x[2])), key.and(x[1], x[2]))
	default:
		return fmt.Errorf("there is no gate %q", s.Op)
	}
	m.ciphertexts[position] = &result
	return nil
}
