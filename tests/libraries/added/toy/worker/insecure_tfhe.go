// This file stands in for an FHE library. It is TFHE's gate bootstrapping, at sizes that anyone
// can break: never give it a secret.

package main

import "math/rand/v2"

const (
	dimension = 64      // of the secret, and of the ring Z[X]/(X^64 + 1)
	eighth    = 1 << 29 // of the modulus 2^32. A bit is plus or minus this, and noise.
	digitBits = 16      // of a coefficient, those that a product with the key keeps
	turnBits  = 7       // X has the order 2^7
)

type polynomial [dimension]uint32

// A ciphertext hides its phase, which is Body less the inner product of Mask and the secret.
type ciphertext struct {
	Mask polynomial
	Body uint32
}

// A ringCiphertext is a mask and a body, and hides a polynomial in the same way.
type ringCiphertext [2]polynomial

type secretKey polynomial

// An evaluationKey holds each bit of the secret, encrypted so that it can multiply.
type evaluationKey [dimension][2]ringCiphertext

func noise() uint32 { return rand.Uint32N(3) - 1 }

func newSecretKey() *secretKey {
	var secret secretKey
	for i := range secret {
		secret[i] = rand.Uint32N(2)
	}
	return &secret
}

func (secret *secretKey) encrypt(bit int) ciphertext {
	c := ciphertext{Body: uint32(2*bit-1)*eighth + noise()}
	for i := range secret {
		c.Mask[i] = rand.Uint32()
		c.Body += c.Mask[i] * secret[i]
	}
	return c
}

func (secret *secretKey) decrypt(c ciphertext) int {
	for i := range secret {
		c.Body -= c.Mask[i] * secret[i]
	}
	return int(1 - c.Body>>31)
}

func (secret *secretKey) newEvaluationKey() *evaluationKey {
	var key evaluationKey
	for i := range key {
		for part := range key[i] {
			row := &key[i][part]
			for j := range dimension {
				row[0][j], row[1][j] = rand.Uint32(), noise()
			}
			row[1].addProduct(&row[0], (*polynomial)(secret))
			row[part][0] += secret[i] << (32 - digitBits)
		}
	}
	return &key
}

func (key *evaluationKey) and(x, y ciphertext) ciphertext { return key.sign(sum(-1, x, y)) }
func (key *evaluationKey) or(x, y ciphertext) ciphertext  { return key.sign(sum(1, x, y)) }
func (key *evaluationKey) xor(x, y ciphertext) ciphertext { return key.sign(sum(2, x, x, y, y)) }

func (key *evaluationKey) majority(x, y, z ciphertext) ciphertext {
	return key.sign(sum(0, x, y, z))
}

func not(c ciphertext) ciphertext {
	for i := range c.Mask {
		c.Mask[i] = -c.Mask[i]
	}
	c.Body = -c.Body
	return c
}

func sum(eighths int, terms ...ciphertext) ciphertext {
	total := ciphertext{Body: uint32(eighths) * eighth}
	for _, term := range terms {
		for i := range term.Mask {
			total.Mask[i] += term.Mask[i]
		}
		total.Body += term.Body
	}
	return total
}

// sign is the bootstrap: a fresh ciphertext of whether the phase is positive. It turns a
// polynomial of eighths by the phase, and the wrap at X^64 = -1 gives the constant term its sign.
func (key *evaluationKey) sign(c ciphertext) ciphertext {
	var wheel ringCiphertext
	for j := range dimension {
		wheel[1][j] = eighth
	}
	wheel[1] = wheel[1].turned(rounded(-c.Body, turnBits))
	for i := range key {
		// Adds the secret's bit times the change that a turn by the mask would make.
		before := wheel
		for part, row := range key[i] {
			change := before[part].turned(rounded(c.Mask[i], turnBits))
			for j := range change {
				change[j] = rounded(change[j]-before[part][j], digitBits)
			}
			wheel[0].addProduct(&change, &row[0])
			wheel[1].addProduct(&change, &row[1])
		}
	}
	constantTerm := ciphertext{Body: wheel[1][0]}
	constantTerm.Mask[0] = wheel[0][0]
	for j := 1; j < dimension; j++ {
		constantTerm.Mask[j] = -wheel[0][dimension-j]
	}
	return constantTerm
}

// rounded keeps the top bits of x, as a signed number.
func rounded(x uint32, bits int) uint32 { return uint32(int32(x+1<<(31-bits)) >> (32 - bits)) }

// turned is p times X^power.
func (p *polynomial) turned(power uint32) (result polynomial) {
	for j, coefficient := range p {
		place := uint32(j) + power
		if place/dimension%2 == 1 {
			coefficient = -coefficient
		}
		result[place%dimension] = coefficient
	}
	return result
}

func (p *polynomial) addProduct(a, b *polynomial) {
	for i := range dimension {
		for j := range dimension - i {
			p[i+j] += a[i] * b[j]
		}
		for j := dimension - i; j < dimension; j++ {
			p[i+j-dimension] -= a[i] * b[j]
		}
	}
}
