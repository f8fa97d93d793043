/* What happens around each hooked call: counting, timing and slowing. */
#include <time.h>

#include "recorder.h"

/* An operation under way, on the stack of the thread that called it. */
struct call {
    struct row row;
    const struct place *owner;
    bool is_routine, has_shape, has_returned;
};

/* One stretch of work or one operation. It ends by a cleanup, so also when an exception passes. */
struct span {
    struct place outer;
    int64_t start, outer_nested;
};

struct settings settings = {.slowed_kind = -1};
/* A program that knows of the recorder sets this, to keep the rows of its own calls apart. */
__attribute__((visibility("default"))) int64_t fhecast_label;
_Thread_local struct place place = {.kind = OTHER};
/* The time of the spans that have ended inside this thread's present one. */
static _Thread_local int64_t nested;
static _Thread_local struct context *new_context;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool needs_clock(void) { return settings.is_timed || settings.slowed_kind >= 0; }

/* Spins for a share of what `took` until `end`. Returns the new end. */
static int64_t slowed(int64_t end, int64_t took, int64_t millionths) {
    const int64_t due = end + (int64_t)((double)took * 1e-6 * (double)millionths);
    while (end < due) {
        end = now();
    }
    return end;
}

static struct span begin_span(struct call *call, enum kind kind) {
    const struct span span = {place, needs_clock() ? now() : 0, nested};
    place = (struct place){call, kind, place.is_making_key};
    nested = 0;
    return span;
}

static void end_span(const struct span *span) {
    if (needs_clock()) {
        int64_t end = now();
        if ((int)place.kind == settings.slowed_kind) {
            end = slowed(end, end - span->start - nested, settings.slowed_millionths);
        }
        /* The calling thread's clock alone counts, so that the kinds sum to the time that passed.
         */
        if (place.call->owner == &place) {
            place.call->row.nanoseconds[place.kind] += end - span->start - nested;
        }
        nested = span->outer_nested + end - span->start;
    }
    place = span->outer;
}

static struct returned forward(int number, const struct arguments *arguments) {
    const word *i = arguments->integers;
    const double *r = arguments->reals;
    return original_of(number)(i[0], i[1], i[2], i[3], i[4], i[5], i[6], i[7], i[8], i[9], i[10],
                               i[11], i[12], i[13], i[14], i[15], i[16], i[17], r[0], r[1], r[2],
                               r[3], r[4], r[5], r[6], r[7]);
}

static bool lacks_shape(void) {
    return place.call && place.call->owner == &place && !place.call->has_shape;
}

/* An operation takes the shape of the first polynomial that is seen in it. */
static void take_shape(const struct shape *shape) {
    if (!shape->first_limb || !lacks_shape()) {
        return;
    }
    struct description *description = &place.call->row.description;
    place.call->has_shape = true;
    description->ring = shape->ring;
    description->limbs = shape->limbs;
    description->parts = shape->parts;
    description->noise_degree = shape->noise_degree;
    description->slots = shape->slots;
    description->context = context_of(shape);
}

static int64_t limbs_of_work(enum rule rule, int64_t operand, int64_t result) {
    switch (rule) {
    case OPERAND:
        return operand;
    case RESULT:
        return result;
    case ONE:
        return 1;
    case PRODUCT:
        return operand * result;
    case SHRINKS:
        return (operand - result) * result;
    case GROWS:
        return operand * (result - operand);
    case HALVES:
        return (operand / 2) * (operand - operand / 2);
    case THERE_AND_BACK:
        return (operand + result / 2) * (result - result / 2);
    }
    return 0;
}

static struct returned run_work(int number, const struct arguments *arguments) {
    const struct hook *hook = &hooks[number];
    const struct shape operand = shape_of(number, hook->operand, arguments);
    __attribute__((cleanup(end_span))) const struct span span = begin_span(place.call, hook->kind);
    take_shape(&operand);
    const struct returned returned = forward(number, arguments);
    const struct shape result = shape_of(number, hook->result, arguments);
    take_shape(&result);

    struct description *description = &place.call->row.description;
    const int64_t ring = operand.ring ? operand.ring : result.ring;
    const int64_t words = ring * limbs_of_work(hook->rule, operand.limbs, result.limbs);
    __atomic_fetch_add(&description->words[hook->kind], words, __ATOMIC_RELAXED);
    if (lacks_shape() && ring > description->ring) {
        description->ring = ring;
    }
    return returned;
}

static void forget_context(struct context *const *outer) { new_context = *outer; }

/* The arguments are `this`, four techniques, first of key switching and scaling, and the digits. */
static struct returned run_making_tables(int number, const struct arguments *arguments) {
    enum { HYBRID = 2 };
    const bool is_hybrid = (int32_t)arguments->integers[1] == HYBRID;
    struct context context = {.hook = number,
                              .scaling = (int32_t)arguments->integers[2],
                              .digits = is_hybrid ? (int32_t)arguments->integers[5] : 0};
    __attribute__((cleanup(forget_context))) struct context *const outer = new_context;
    new_context = &context;
    const struct returned returned = forward(number, arguments);
    add_context(&context);
    place.call->row.description.context = context;
    place.call->row.description.ring = context.ring;
    place.call->row.description.limbs = context.limbs;
    place.call->has_shape = true;
    return returned;
}

/* The arguments are `this`, roots, the cyclotomic order and primes: first those of Q, then of P. */
static void take_primes(int number, const struct arguments *arguments) {
    int64_t primes[2] = {0};
    const size_t bytes = read_vector(number, arguments->integers[3], primes, sizeof primes);
    const int64_t count = (int64_t)(bytes / sizeof *primes);
    if (!new_context->limbs && count) {
        new_context->ring = (uint32_t)arguments->integers[2] / 2;
        new_context->limbs = count;
        new_context->first_prime = primes[0];
        new_context->second_prime = primes[1];
    } else if (!new_context->special_limbs && new_context->digits) {
        new_context->special_limbs = count;
    }
}

static struct returned run_inside(int number, const struct arguments *arguments) {
    const struct hook *hook = &hooks[number];
    if (hook->role == WORK) {
        /* The smaller pieces inside a piece of work are part of it, but for NTTs. */
        const bool is_part = place.kind != OTHER && (hook->kind != NTT || place.kind == NTT);
        return is_part ? forward(number, arguments) : run_work(number, arguments);
    }
    if (hook->role == MAKES_TABLES) {
        return run_making_tables(number, arguments);
    }
    if (hook->role == SHOWS_PRIMES && new_context) {
        take_primes(number, arguments);
    }
    if (hook->role == ACCUMULATES) {
        __atomic_fetch_add(&place.call->row.description.accumulations, 1, __ATOMIC_RELAXED);
    }
    if (lacks_shape()) {
        const struct shape operand = shape_of(number, hook->operand, arguments);
        take_shape(&operand);
    }
    if (hook->role != MAKES_KEY) {
        return forward(number, arguments);
    }
    /* One overload may call another. */
    int64_t *keys = &place.call->row.description.keys;
    const bool is_outermost = !place.is_making_key;
    place.is_making_key = true;
    const struct returned returned = forward(number, arguments);
    place.is_making_key = !is_outermost;
    __atomic_fetch_add(keys, is_outermost, __ATOMIC_RELAXED);
    return returned;
}

static void take_details(int number, const struct arguments *arguments,
                         struct description *description) {
    const struct hook *hook = &hooks[number];
    const word detail = arguments->integers[hook->detail.position];
    if (hook->detail.type == INTEGER) {
        description->detail = (int32_t)detail;
    } else if (hook->detail.type != NOTHING) {
        const size_t size = hook->detail.type == REALS ? sizeof(double) : 2 * sizeof(double);
        description->detail = (int64_t)(read_vector(number, detail, NULL, 0) / size);
    }
    if (hook->pair.type == PAIR) {
        uint32_t values[2] = {0};
        read_vector(number, arguments->integers[hook->pair.position], values, sizeof values);
        description->pair[0] = values[0];
        description->pair[1] = values[1];
    }
}

/* A call that threw is no operation, though its work was done. */
static void end_call(struct call *call) {
    if (!call->has_returned) {
        call->row.description.operation = OUTSIDE;
    }
    if (!call->has_shape) {
        call->row.description.context = context_of(NULL);
    }
    add_row(&call->row);
}

static bool applies(const struct slowing *slowing, const struct description *description) {
    return (!slowing->ring || description->ring == slowing->ring) &&
           (!slowing->limbs || description->limbs == slowing->limbs);
}

static struct returned run_call(int number, const struct arguments *arguments) {
    const struct hook *hook = &hooks[number];
    const struct slowing *slowing = &settings.slowed_calls[number];
    const int64_t start = slowing->millionths ? now() : 0;
    __attribute__((cleanup(end_call))) struct call call = {
        .row = {.description = {.operation = hook->role == WORK ? OUTSIDE : number,
                                .within = OUTSIDE,
                                .label = fhecast_label},
                .calls = 1},
        .owner = &place,
        .is_routine = hook->role == ROUTINE};
    struct description *description = &call.row.description;
    if (place.call) {
        const struct description *outer = &place.call->row.description;
        description->within = outer->within == OUTSIDE ? outer->operation : outer->within;
    }
    take_details(number, arguments, description);
    if (settings.is_timed) {
        find_callers(description->callers);
    }
    __attribute__((cleanup(end_span))) const struct span span = begin_span(&call, OTHER);
    const struct returned returned = run_inside(number, arguments);
    description->result_limbs = shape_of(number, hook->result, arguments).limbs;
    call.has_returned = true;
    if (start && applies(slowing, description)) {
        const int64_t end = now();
        slowed(end, end - start, slowing->millionths);
    }
    return returned;
}

/* The method for a series calls another, for the algorithm that suits its degree. */
static bool is_series(int number) {
    return hooks[number].detail.type == REALS || hooks[number].detail.type == COMPLEXES;
}

struct returned intercept(int number, const struct arguments *arguments) {
    const enum role role = hooks[number].role;
    const bool only_shows = role == SHOWS_PRIMES || role == SHOWS_SHAPE || role == ACCUMULATES;
    if (!place.call) {
        return !is_recording() || only_shows ? forward(number, arguments)
                                             : run_call(number, arguments);
    }
    const bool is_step =
        settings.expands && place.call->is_routine && role != WORK && !only_shows &&
        !(is_series(number) && is_series((int)place.call->row.description.operation));
    return is_step ? run_call(number, arguments) : run_inside(number, arguments);
}
