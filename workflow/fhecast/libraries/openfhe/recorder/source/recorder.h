/* What the recorder's files share. book/manual/recorder.md explains the method. */
#ifndef RECORDER_H
#define RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t word;

/* In the order of ir/work_kinds.py. */
enum kind { NTT, MULTIPLY, ADD, CONVERSION, AUTOMORPHISM, SAMPLING, KINDS, OTHER = KINDS };

enum role {
    WORK,
    OPERATION,
    ROUTINE,      /* an operation that is made of others */
    MAKES_KEY,    /* an operation that makes one switching key */
    MAKES_TABLES, /* an operation that every context goes through, once made or loaded */
    SHOWS_PRIMES, /* is given the primes of that context */
    SHOWS_SHAPE,  /* is given a polynomial, where the operation around it has no operand */
    ACCUMULATES,  /* one blind rotation, as in a gate's bootstrap */
};

/* What an argument is. */
enum type {
    NOTHING,
    CIPHERTEXT,
    POLYNOMIALS,
    POLYNOMIAL,
    LIMB,
    VECTOR,
    LENGTH,
    CYCLOTOMIC_ORDER,
    INTEGER,
    REALS,
    COMPLEXES,
    PAIR,
};

/* The limbs of work in a call, from those of its operand and its result. */
enum rule { OPERAND, RESULT, ONE, PRODUCT, SHRINKS, GROWS, HALVES, THERE_AND_BACK };

struct argument {
    enum type type;
    int position; /* among the integer arguments, with `this` and the address of the result */
};

struct hook {
    const char *symbol;
    enum role role;
    enum kind kind; /* of work */
    enum rule rule;
    struct argument operand, result, detail, pair;
};

/* Enough for every hooked function, which hooks.py checks. */
enum { INTEGER_ARGUMENTS = 18, REAL_ARGUMENTS = 8 };
enum { MOST_HOOKS = 2048 };

struct arguments {
    word integers[INTEGER_ARGUMENTS];
    double reals[REAL_ARGUMENTS];
};

struct returned {
    word first, second;
};

/* By the System V ABI, a function of fewer arguments ignores the rest. So one type serves all. */
#define PARAMETERS \
    word i0, word i1, word i2, word i3, word i4, word i5, word i6, word i7, word i8, word i9, \
        word i10, word i11, word i12, word i13, word i14, word i15, word i16, word i17, double r0, \
        double r1, double r2, double r3, double r4, double r5, double r6, double r7
typedef struct returned (*function)(PARAMETERS);

struct shape {
    int64_t ring, limbs, parts, noise_degree, slots;
    const void *first_limb;
};

/* journal.py reads the next three as arrays of 64-bit integers. */
struct context {
    int64_t hook, ring, limbs, special_limbs, digits, scaling, first_prime, second_prime;
};

enum { CALLERS = 12 };

struct description {
    int64_t operation, within, ring, limbs, parts, noise_degree, slots, result_limbs;
    int64_t detail, pair[2], keys, accumulations, label;
    struct context context;
    int64_t words[KINDS];
    int64_t callers[CALLERS]; /* a file's number from 1 in the top 16 bits, and an address in it */
};

struct row {
    struct description description;
    int64_t calls, nanoseconds[KINDS + 1];
};

enum { OUTSIDE = -1 };

enum fault { OTHER_BUILD, WRONG_TYPE, NO_LIMBS, NO_PARTS, NO_ROOM, NO_PATCH, FAULTS };

struct call;

/* What a thread is in the middle of. OpenMP's threads take it from the one that they help. */
struct place {
    struct call *call;
    enum kind kind;
    bool is_making_key;
};

/* stubs.c */
struct import {
    int library;
    word offset;
    const char *symbol;
};
extern const struct hook hooks[];
extern const function stubs[];
extern function originals[];
extern const int hook_count;
extern const char *const arithmetic_symbols[];
extern const struct import openmp_imports[];

/* calls.c */
struct slowing {
    int64_t millionths, ring, limbs; /* a ring or limbs of 0 mean any */
};
struct settings {
    bool is_timed, is_ordered, expands;
    int slowed_kind;
    int64_t slowed_millionths; /* the time to add, as a share of the time taken */
    struct slowing slowed_calls[MOST_HOOKS];
};
extern struct settings settings;
extern _Thread_local struct place place;
struct returned intercept(int number, const struct arguments *arguments);

/* linking.c */
bool is_recording(void);
function original_of(int number);
void *library_symbol(const char *symbol);
void find_callers(int64_t callers[CALLERS]);

/* objects.c */
void find_accessors(void);
struct shape shape_of(int number, struct argument argument, const struct arguments *arguments);
/* Copies the start of a std::vector, and returns the size of all of it. */
size_t read_vector(int number, word vector, void *start, size_t size);
uint64_t prime_of(const struct shape *shape, int limb);

/* contexts.c */
void add_context(const struct context *context);
struct context context_of(const struct shape *shape);

/* journal.c */
void start_journal(const char *folder);
void add_row(const struct row *row);
void set_fault(enum fault fault, int64_t value);
int64_t file_number(const char *path);

/* openmp.c */
void *openmp_wrapper(const char *symbol, void *(*find)(const char *symbol));

#endif
