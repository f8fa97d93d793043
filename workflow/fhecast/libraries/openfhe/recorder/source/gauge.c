/* A library of its own, which weighs the limbs that are alive. A rehearsal preloads it.
 *
 * A limb is a vector of N words, from C++'s operator new. The program says which size to look for,
 * and how many bytes such a limb would have in the ring that it stands for.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum { ACCOUNTS = 2, SMALLEST_LIMB = 64 };

/* frontends/scripts/openfhe/gauges.py writes the first three, and reads the rest. */
EXPORTED struct {
    int64_t limb_bytes, weight, account;
    int64_t made, total, peak, live[ACCOUNTS];
} fhecast_gauge;

/* It follows each block that could be a limb. */
struct trailer {
    const void *block;
    int64_t weight, account;
};

static bool has_trailer(size_t size) { return size >= SMALLEST_LIMB && !(size & (size - 1)); }

static void weigh(const struct trailer *trailer, int sign) {
    const int64_t change = sign * trailer->weight;
    __atomic_fetch_add(&fhecast_gauge.live[trailer->account], change, __ATOMIC_RELAXED);
    const int64_t total = __atomic_add_fetch(&fhecast_gauge.total, change, __ATOMIC_RELAXED);
    if (total > fhecast_gauge.peak) {
        fhecast_gauge.peak = total;
    }
}

EXPORTED void *operator_new(size_t size) __asm__("_Znwm");
void *operator_new(size_t size) {
    char *block = malloc(has_trailer(size) ? size + sizeof(struct trailer) : size + !size);
    if (!block) {
        void (*throw_bad_alloc)(void) =
            dlsym(dlopen("libstdc++.so.6", RTLD_LAZY), "_ZSt17__throw_bad_allocv");
        throw_bad_alloc();
        abort();
    }
    if (has_trailer(size)) {
        struct trailer trailer = {0};
        if ((int64_t)size == fhecast_gauge.limb_bytes) {
            trailer = (struct trailer){block, fhecast_gauge.weight, fhecast_gauge.account};
            fhecast_gauge.made++;
            weigh(&trailer, 1);
        }
        memcpy(block + size, &trailer, sizeof trailer);
    }
    return block;
}

EXPORTED void operator_delete(void *block, size_t size) __asm__("_ZdlPvm");
void operator_delete(void *block, size_t size) {
    if (block && has_trailer(size)) {
        struct trailer trailer;
        memcpy(&trailer, (char *)block + size, sizeof trailer);
        if (trailer.block == block) {
            weigh(&trailer, -1);
        }
    }
    free(block);
}
