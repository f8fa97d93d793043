package main

import "time"

// A planRunner has the four commands of every worker.
type planRunner struct {
	meter  meter
	secret *secretKey
	key    *evaluationKey
	inputs map[string]*ciphertext // by recipe, so that plans share them
	plans  []plan
}

type plan struct {
	header
	machine
	steps []step
}

func (r *planRunner) open(asked request) (reply, error) {
	if err := checkOpening(asked); err != nil {
		return nil, err
	}
	started := time.Now()
	r.secret, r.inputs = newSecretKey(), map[string]*ciphertext{}
	r.key = r.secret.newEvaluationKey()
	return opened(started), nil
}

func (r *planRunner) load(asked request) (reply, error) {
	head, steps, err := readSteps(asked.Steps)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	p := plan{head, newMachine(r.key, r.secret), steps}
	for position, s := range steps[:p.Start] {
		if made, isMade := r.inputs[s.Recipe]; isMade {
			p.ciphertexts[position] = made
		} else if err := p.perform(position, s); err != nil {
			return nil, err
		}
		r.inputs[s.Recipe] = p.ciphertexts[position]
	}
	r.plans = append(r.plans, p)
	return reply{
		"case":            len(r.plans) - 1,
		"keys":            0,
		"keygen_seconds":  0,
		"encrypt_seconds": time.Since(started).Seconds(),
	}, nil
}

func (r *planRunner) sample(asked request) (reply, error) {
	p := r.plans[asked.Case]
	region := func() error { return p.run(p.Start, p.steps[p.Start:p.Stop]) }
	return r.meter.measure(region, asked.MinSeconds, asked.Gated)
}

func (r *planRunner) finish(asked request) (reply, error) {
	p, started := r.plans[asked.Case], time.Now()
	if err := p.run(p.Stop, p.steps[p.Stop:]); err != nil {
		return nil, err
	}
	outputs := make([][]int, len(p.Outputs))
	for i, position := range p.Outputs {
		outputs[i] = []int{p.decrypted[position]}
	}
	return reply{"outputs": outputs, "seconds": time.Since(started).Seconds()}, nil
}
