/* Finds OpenFHE in the process, and joins it to the hooks.
 *
 * The recorder is not linked to OpenFHE, or even to the C++ runtime. So it brings nothing into a
 * process that does not use them, and nothing in place of what a process would have loaded.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "recorder.h"

enum { MOST_LIBRARIES = 8, MOST_FRAMES = 32 };

static struct library {
    char path[PATH_MAX];
    void *handle;
    struct link_map *map;
} libraries[MOST_LIBRARIES];
static int library_count;
static char folder[PATH_MAX], program[PATH_MAX];
static bool is_joined;

static long setting(const char *name, long otherwise) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

/* Early, since a program may clear its environment before it loads OpenFHE. */
static void read_settings(void) {
    const char *given = getenv("_FHECAST_RECORDER_FOLDER");
    const char *paths = getenv("_FHECAST_RECORDER_LIBRARIES");
    if (!given || !paths) {
        return;
    }
    snprintf(folder, sizeof folder, "%s", given);
    while (*paths && library_count < MOST_LIBRARIES) {
        const size_t length = strcspn(paths, "\n");
        snprintf(libraries[library_count++].path, PATH_MAX, "%.*s", (int)length, paths);
        paths += length + (paths[length] != '\0');
    }
    settings.is_timed = setting("_FHECAST_RECORDER_TIMED", 0);
    settings.is_ordered = setting("_FHECAST_RECORDER_ORDERED", 0);
    settings.expands = setting("_FHECAST_RECORDER_EXPAND", 0);
    settings.slowed_kind = (int)setting("_FHECAST_RECORDER_SLOWED", -1);
    settings.slowed_millionths = setting("_FHECAST_RECORDER_MILLIONTHS", 0);
    /* Four numbers for each hook whose calls are slowed. */
    char *calls = getenv("_FHECAST_RECORDER_CALLS");
    for (int count = 0; calls && *calls && count < MOST_HOOKS; count++) {
        struct slowing *slowing = &settings.slowed_calls[strtoul(calls, &calls, 10) % MOST_HOOKS];
        slowing->millionths = strtol(calls, &calls, 10);
        slowing->ring = strtol(calls, &calls, 10);
        slowing->limbs = strtol(calls, &calls, 10);
    }
}

static bool is_any_library_loaded(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool is_loaded = false;
    pthread_once(&once, read_settings);
    for (struct library *each = libraries; each < libraries + library_count; each++) {
        each->handle = each->handle ? each->handle : dlopen(each->path, RTLD_LAZY | RTLD_NOLOAD);
        is_loaded |= each->handle && !dlinfo(each->handle, RTLD_DI_LINKMAP, &each->map);
    }
    dlerror();
    return is_loaded;
}

void *library_symbol(const char *symbol) {
    void *address = NULL;
    for (int i = 0; i < library_count && !address; i++) {
        address = libraries[i].handle ? dlsym(libraries[i].handle, symbol) : NULL;
    }
    return address;
}

static struct link_map *map_of(const void *address) {
    Dl_info found;
    struct link_map *map = NULL;
    return dladdr1(address, &found, (void **)&map, RTLD_DL_LINKMAP) ? map : NULL;
}

static void overwrite(void *address, const void *bytes, size_t size, int protection) {
    const word start = (word)address & ~((word)getpagesize() - 1);
    const size_t span = (word)address + size - start;
    if (mprotect((void *)start, span, protection | PROT_WRITE)) {
        set_fault(NO_PATCH, 1);
        return;
    }
    memcpy(address, bytes, size);
    mprotect((void *)start, span, protection);
}

/* An executable has its own copies of some templates, which the loader prefers to the library's and
 * to ours. Each is made to jump to the same function there. One too short for that does no work. */
static void redirect_copy(const char *symbol, const void *target) {
    unsigned char jump[] = {0xf3, 0x0f, 0x1e, 0xfa,                   /* endbr64 */
                            0x49, 0xbb, 0,    0,    0, 0, 0, 0, 0, 0, /* mov $target, %r11 */
                            0x41, 0xff, 0xe3};                        /* jmp *%r11 */
    void *copy = dlsym(RTLD_DEFAULT, symbol);
    Dl_info found;
    const ElfW(Sym) *entry = NULL;
    /* A complete constructor (C1) may share its code with the base one, and the library's call it.
     */
    if (strstr(symbol, "C1E")) {
        return;
    }
    const struct link_map *map = copy && target && copy != target ? map_of(copy) : NULL;
    if (map && !map->l_prev && dladdr1(copy, &found, (void **)&entry, RTLD_DL_SYMENT) && entry &&
        entry->st_shndx != SHN_UNDEF && entry->st_size >= sizeof jump) {
        memcpy(jump + 6, &target, sizeof target);
        overwrite(copy, jump, sizeof jump, PROT_READ | PROT_EXEC);
    }
}

static void *as_the_library_finds(const char *symbol) {
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address ? address : library_symbol(symbol);
}

/* Only OpenFHE's own calls of OpenMP are changed: a process may hold several runtimes. */
static void wrap_openmp(void) {
    for (const struct import *each = openmp_imports; each->symbol; each++) {
        const struct library *library = &libraries[each->library];
        if (library->handle) {
            const void *wrapper = openmp_wrapper(each->symbol, as_the_library_finds);
            overwrite((void *)(library->map->l_addr + each->offset), &wrapper, sizeof wrapper,
                      PROT_READ | PROT_WRITE);
        }
    }
}

static void join(void) {
    const bool is_loaded = is_any_library_loaded();
    if (!*folder) {
        return;
    }
    start_journal(folder);
    if (!is_loaded) {
        set_fault(OTHER_BUILD, 1);
        return;
    }
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        *program = '\0';
    }
    find_accessors();
    for (int number = 0; number < hook_count; number++) {
        originals[number] = library_symbol(hooks[number].symbol);
        redirect_copy(hooks[number].symbol, originals[number] ? stubs[number] : NULL);
    }
    for (const char *const *symbol = arithmetic_symbols; *symbol; symbol++) {
        redirect_copy(*symbol, library_symbol(*symbol));
    }
    wrap_openmp();
    dlerror();
    is_joined = true;
}

bool is_recording(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join);
    return is_joined;
}

/* Python loads OpenFHE later, and is joined at its first hooked call. */
__attribute__((constructor)) static void start(void) {
    if (is_any_library_loaded()) {
        is_recording();
    }
}

/* In a process with another build, the function is wherever it is found first, but for here. */
static function defined_elsewhere(int number) {
    const struct link_map *own = map_of(stubs);
    for (const struct link_map *map = own ? own->l_next : NULL; map; map = map->l_next) {
        void *handle = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
        void *address = handle ? dlsym(handle, hooks[number].symbol) : NULL;
        if (address && map_of(address) != own) {
            return address;
        }
    }
    fprintf(stderr, "fhecast's recorder finds no %s in this process.\n", hooks[number].symbol);
    abort();
}

function original_of(int number) {
    function original = __atomic_load_n(&originals[number], __ATOMIC_RELAXED);
    if (!original) {
        original = defined_elsewhere(number);
        __atomic_store_n(&originals[number], original, __ATOMIC_RELAXED);
    }
    return original;
}

struct search {
    word address;
    const char *file;
    word base;
};

/* Unlike dladdr, this reads no table of symbols. */
static int holds_address(struct dl_phdr_info *file, size_t size, void *given) {
    struct search *search = given;
    (void)size;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD &&
            search->address - (file->dlpi_addr + part->p_vaddr) < part->p_memsz) {
            search->file = *file->dlpi_name ? file->dlpi_name : program;
            search->base = file->dlpi_addr;
            return 1;
        }
    }
    return 0;
}

static struct search file_of(word address) {
    struct search search = {address, "", 0};
    dl_iterate_phdr(holds_address, &search);
    return search;
}

void find_callers(int64_t callers[CALLERS]) {
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    const word own = file_of((word)stubs).base;
    for (int frame = 0, kept = 0; frame < count && kept < CALLERS; frame++) {
        const struct search found = file_of((word)frames[frame] - 1);
        bool is_wanted = *found.file && found.base != own;
        for (int i = 0; i < library_count; i++) {
            is_wanted &= !libraries[i].map || libraries[i].map->l_addr != found.base;
        }
        const int64_t number = is_wanted ? file_number(found.file) : 0;
        if (number) {
            callers[kept++] = number << 48 | (int64_t)(found.address - found.base);
        }
    }
}

/* Cleanups need two functions of the unwinder. They must be those of the one that is throwing. */
static void *unwinder_symbol(const char *symbol) {
    return dlsym(dlopen("libgcc_s.so.1", RTLD_LAZY), symbol);
}

_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class class,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context) {
    const _Unwind_Personality_Fn personality = unwinder_symbol("__gcc_personality_v0");
    return personality(version, actions, class, exception, context);
}

/* The linker's --wrap sends our own calls here, and leaves those of the process alone. */
void __wrap__Unwind_Resume(struct _Unwind_Exception *exception) {
    void (*resume)(struct _Unwind_Exception *) = unwinder_symbol("_Unwind_Resume");
    resume(exception);
}
