// The program's end of the channel to the machine; channel.py is the other. It decides nothing.
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "acl/acl.h"
#include "asc_host/language.h"

namespace asc_host {
namespace {

enum class Kind : uint32_t { TEXT, INSTRUCTION, REQUEST };

struct Header {
    Kind kind;
    uint32_t size, file, line;
    uint64_t addresses[3];  // apart from the body, so that equal calls have equal bodies
};

struct Entry {
    uint32_t name;
    Field::Type type;
    Int value;
};

constexpr const char* SPACE_NAMES[] = {"GM", "L1", "L0A", "L0B", "L0C", "BT", "FB", "UB"};
constexpr size_t CHUNK_SIZE = 1 << 16;
const Site NOWHERE("", 0);

void on_signal(int signal, siginfo_t* info, void*);

[[noreturn]] void give_up(const char* what) {
    perror(what);
    _exit(1);
}

struct Runtime {
    // One thread at a time talks to the machine, and a launch keeps its turn until it ends.
    std::recursive_mutex turn;
    int to_machine, from_machine;
    char outbox[1 << 16];
    size_t used = 0;
    std::unordered_map<const void*, uint32_t> texts;
    std::unordered_map<const void*, void*> arrays;

    // Nothing is mapped at GM's addresses, so they cost nothing and each scalar access is noticed.
    // A page is open only while a kernel may use it. Copies go through the file.
    int gm_file;
    Int gm, gm_size;
    const Int page_size = getpagesize();
    std::vector<void*> open_pages;

    Runtime() {
        const char* files = getenv("XDSL_ASCEND_CHANNEL");
        const char* format = "%d %d %d %" SCNd64;
        if (!files || sscanf(files, format, &to_machine, &from_machine, &gm_file, &gm_size) != 4) {
            fputs("this program runs only under ascend-run\n", stderr);
            _exit(1);
        }
#ifdef __linux__
        // A kernel that loops for ever must not outlive a killed ascend-run.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
        for (int file : {to_machine, from_machine, gm_file}) fcntl(file, F_SETFD, FD_CLOEXEC);
        // The heap, libraries and stacks all lie above the program, so the room below it is free.
        gm = (number(&core) - 2 * gm_size) & -gm_size;
    }

    bool in_gm(const void* pointer) const { return uint64_t(number(pointer) - gm) < gm_size; }

    // The machine allows reading first, and writing only on a page that is open already.
    void open_page(Int address, bool for_writing) {
        void* const page = reinterpret_cast<void*>(address & -page_size);
        if (for_writing) {
            if (mprotect(page, page_size, PROT_READ | PROT_WRITE)) give_up("cannot map GM");
            return;
        }
        if (mmap(page, page_size, PROT_READ, MAP_SHARED, gm_file, number(page) - gm) != page) {
            give_up("cannot map GM");
        }
        open_pages.push_back(page);
    }

    void close_pages() {
        for (void* page : open_pages) munmap(page, page_size);
        open_pages.clear();
    }

    // Each of these two takes an address in GM or in host memory.
    void load(char* chunk, const char* src, size_t size) const {
        if (!in_gm(src)) memcpy(chunk, src, size);
        else if (pread(gm_file, chunk, size, number(src) - gm) != size) give_up("cannot read GM");
    }
    void store(char* dst, const char* chunk, size_t size) const {
        if (!in_gm(dst)) memcpy(dst, chunk, size);
        else if (pwrite(gm_file, chunk, size, number(dst) - gm) != size) give_up("cannot write GM");
    }

    void flush() {
        for (size_t sent = 0; sent < used;) {
            const ssize_t count = write(to_machine, outbox + sent, used - sent);
            if (count < 0 && errno != EINTR) _exit(1);
            if (count > 0) sent += count;
        }
        used = 0;
    }

    void put(const Header& header, const void* body) {
        if (used + sizeof header + header.size > sizeof outbox) flush();
        memcpy(outbox + used, &header, sizeof header);
        memcpy(outbox + used + sizeof header, body, header.size);
        used += sizeof header + header.size;
    }

    // Every text is a literal, so its address names it. It is sent once.
    uint32_t text_id(const char* text) {
        const auto [entry, is_new] = texts.try_emplace(text, texts.size());
        if (is_new) put({Kind::TEXT, uint32_t(strnlen(text, 4096)), 0, 0, {}}, text);
        return entry->second;
    }

    void send(Kind kind, Site at, const char* name, Fields fields) {
        Header header{kind, 0, text_id(at.file), uint32_t(at.line), {}};
        Entry body[32] = {{text_id(name), Field::Type::INTEGER, 0}};
        size_t entries = 1, addresses = 0;
        for (const Field& field : fields) {
            Int value = field.text ? text_id(field.text) : field.number;
            if (field.type == Field::Type::ADDRESS) {
                value |= Int(text_id(SPACE_NAMES[int(field.space)])) << 32;
                header.addresses[addresses++] = field.number;
                // A later scalar read must first let the machine catch up with this store.
                if (addresses == 1 && field.space == Space::GM) close_pages();
            }
            body[entries++] = {text_id(field.name), field.type, value};
        }
        header.size = entries * sizeof(Entry);
        put(header, body);
    }

    Int ask(Site at, const char* request, Fields fields) {
        const std::lock_guard hold(turn);
        send(Kind::REQUEST, at, request, fields);
        flush();
        Int answer;
        ssize_t count;
        do count = read(from_machine, &answer, sizeof answer);
        while (count < 0 && errno == EINTR);
        if (count != sizeof answer) _exit(1);
        return answer;
    }
};

// Never destroyed: the program's own destructors may still free device memory.
Runtime& runtime() {
    static Runtime* const instance = [] {
        auto* started = new Runtime;
        static char signal_stack[1 << 18];
        stack_t stack{};
        stack.ss_sp = signal_stack;
        stack.ss_size = sizeof signal_stack;
        sigaltstack(&stack, nullptr);
        struct sigaction action{};
        action.sa_sigaction = on_signal;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        for (int each : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) {
            sigaction(each, &action, nullptr);
        }
        // The first backtrace loads a library, which a signal handler must not do.
        void* frame;
        backtrace(&frame, 1);
        started->ask(NOWHERE, "start", {{"gm", started->gm}});
        return started;
    }();
    return *instance;
}

// This file is linked first, so the handlers are in place before the program's own constructors.
const Runtime& early = runtime();

void on_signal(int signal, siginfo_t* info, void*) {
    constexpr int INTERRUPTED = 2;  // after this handler and the system's trampoline
    void* frames[64];
    const int depth = backtrace(frames, 64);
    Runtime& self = runtime();
    const bool is_access = signal == SIGSEGV || signal == SIGBUS;
    const Int address = is_access ? number(info->si_addr) : 0;

    enum Verdict { REFUSE, READ, WRITE, WRITE_AND_EXPLAIN };
    Int verdict = REFUSE;
    if (is_access && self.in_gm(info->si_addr)) {
        verdict = ask(NOWHERE, "touch", {
            {"address", address}, {"page_size", self.page_size},
            {"all_closed", self.open_pages.empty()}});
    }
    if (verdict == REFUSE || verdict == WRITE_AND_EXPLAIN) {
        Dl_info program, owner;
        dladdr(&core, &program);
        for (int i = INTERRUPTED; i < depth; ++i) {
            if (!dladdr(frames[i], &owner) || owner.dli_fbase != program.dli_fbase) continue;
            // A return address may already belong to the next line.
            const Int offset = number(frames[i]) - number(program.dli_fbase) - (i > INTERRUPTED);
            ask(NOWHERE, "frame", {{"offset", offset}});
        }
    }
    if (verdict == WRITE_AND_EXPLAIN) ask(NOWHERE, "scalar_store");
    if (verdict == REFUSE) {
        ask(NOWHERE, "crash", {{"signal", signal}, {"address", address}});
        fflush(stdout);
        _exit(128 + signal);
    }
    self.open_page(address, verdict != READ);
}

thread_local aclError last_error = ACL_SUCCESS;

aclError status(Int answer) {
    if (answer) return ACL_SUCCESS;
    return last_error = ACL_ERROR_INVALID_PARAM;
}

aclError hand_out(void** result, Int answer) {
    if (result) *result = reinterpret_cast<void*>(answer);
    return status(answer);
}

aclError copy(
    Site at, void* dst, size_t capacity, const void* src, size_t count, aclrtMemcpyKind kind,
    bool queued, aclrtStream stream) {
    const Int sound = ask(at, "memcpy", {
        {"dst", number(dst)}, {"capacity", capacity}, {"src", number(src)}, {"count", count},
        {"kind", kind}, {"queued", queued}, {"stream", number(stream)}});
    char chunk[CHUNK_SIZE];
    for (size_t done = 0, size; sound && done < count; done += size) {
        size = std::min(CHUNK_SIZE, count - done);
        // As in memmove, the two sides may overlap.
        const size_t offset = number(dst) < number(src) ? done : count - done - size;
        runtime().load(chunk, static_cast<const char*>(src) + offset, size);
        runtime().store(static_cast<char*>(dst) + offset, chunk, size);
    }
    return status(sound);
}

aclError fill(
    Site at, void* dst, size_t capacity, int value, size_t count, bool queued, aclrtStream stream) {
    const Int sound = ask(at, "memset", {
        {"dst", number(dst)}, {"capacity", capacity}, {"count", count}, {"queued", queued},
        {"stream", number(stream)}});
    char chunk[CHUNK_SIZE];
    memset(chunk, value, CHUNK_SIZE);
    for (size_t done = 0; sound && done < count; done += CHUNK_SIZE) {
        runtime().store(static_cast<char*>(dst) + done, chunk, std::min(CHUNK_SIZE, count - done));
    }
    return status(sound);
}

}  // namespace

Core core;

Field::Field(const char* name, float value)
    : name(name), type(Type::FLOAT_BITS), number(__builtin_bit_cast(uint32_t, value)) {}
Field::Field(const char* name, const char* literal) : name(name), type(Type::TEXT), text(literal) {}
Field::Field(const char* name, Space value) : Field(name, SPACE_NAMES[int(value)]) {}
Field::Field(const char* name, Address value)
    : name(name), type(Type::ADDRESS), number(value.value), text(value.element),
      space(value.space) {}

void issue(Site at, const char* instruction, Fields operands) {
    const std::lock_guard hold(runtime().turn);
    runtime().send(Kind::INSTRUCTION, at, instruction, operands);
    // Outside a kernel nothing later is sure to flush, and the call is a fault to report.
    if (core.blocks == 0) runtime().flush();
}

Int ask(Site at, const char* request, Fields arguments) {
    return runtime().ask(at, request, arguments);
}

void begin_launch(const Launch& launch, Cores cores, std::initializer_list<Parameter> pointers) {
    runtime().turn.lock();
    runtime().arrays.clear();
    for (const Parameter& each : pointers) {
        ask(launch.at, "argument", {{"name", each.name}, {"pointer", number(each.pointer)}});
    }
    // A launch returns nothing, so only aclrtGetLastError tells that it failed.
    status(ask(launch.at, "launch", {
        {"cube", cores.cube}, {"vector", cores.vector}, {"mixed", cores.mixed},
        {"blocks", launch.blocks}, {"stream", number(launch.stream)}}));
    core.blocks = launch.blocks;
}

bool next_core(const Launch& launch) {
    runtime().close_pages();
    const Int next = run_deferred_work(ask(launch.at, "next_core"));
    if (next < 0) core = {};
    else core = {next >> 4, core.blocks, next >> 3 & 1, next >> 1 & 3, bool(next & 1)};
    if (next < 0) runtime().turn.unlock();
    return next >= 0;
}

void read_gm(void* to, Int from, size_t size) {
    runtime().load(static_cast<char*>(to), reinterpret_cast<const char*>(from), size);
}

void* place(Site at, const void* key, const char* name, Space space, Int bytes, Int alignment) {
    const auto [entry, is_new] = runtime().arrays.try_emplace(key);
    if (is_new) {
        entry->second = reinterpret_cast<void*>(ask(at, "declare", {
            {"name", name}, {"space", space}, {"size", bytes}, {"alignment", alignment}}));
    }
    return entry->second;
}

}  // namespace asc_host

using namespace asc_host;

// What the C++ compiler passes for a shift that -fsanitize=shift-exponent finds at fault.
struct BadShift {
    struct Type { uint16_t kind, sign_and_log_width; };
    const char* file;
    uint32_t line, column;
    const Type *value, *count;
};

extern "C" __attribute__((weak)) void __ubsan_handle_shift_out_of_bounds(
    const BadShift* shift, uintptr_t, uintptr_t) {
    const int bits = 1 << (shift->value->sign_and_log_width >> 1);
    ask(Site(shift->file, shift->line), "shift_overflows", {{"bits", bits}});
}

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclGetRecentErrMsg() { return "see the report of ascend-run"; }
aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(last_error, ACL_SUCCESS); }
aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return last_error; }

aclError aclrtSetDevice(int32_t device, Site at) {
    return status(ask(at, "use_device", {{"device", device}}));
}
aclError aclrtResetDevice(int32_t device, Site at) { return aclrtSetDevice(device, at); }
aclError aclrtGetDevice(int32_t* device) { return *device = 0, ACL_SUCCESS; }
aclError aclrtGetDeviceCount(uint32_t* count) { return *count = 1, ACL_SUCCESS; }
aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value, Site at) {
    const Int count = ask(at, "count_cores", {
        {"device", device}, {"are_vector", attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM},
        {"result", number(value)}});
    if (count) *value = count;
    return status(count);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t device, Site at) {
    *context = &runtime();
    return aclrtSetDevice(device, at);
}
aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

aclError aclrtCreateStream(aclrtStream* stream, Site at) {
    return hand_out(stream, ask(at, "create_stream", {{"result", number(stream)}}));
}
aclError aclrtDestroyStream(aclrtStream stream, Site at) {
    return status(ask(at, "destroy_stream", {{"stream", number(stream)}}));
}
aclError aclrtSynchronizeStream(aclrtStream stream, Site at) {
    return status(ask(at, "synchronize_stream", {{"stream", number(stream)}}));
}
aclError aclrtSynchronizeDevice(Site at) { return status(ask(at, "synchronize_device")); }

aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy, Site at) {
    return hand_out(pointer, ask(at, "malloc", {{"result", number(pointer)}, {"size", size}}));
}
aclError aclrtFree(void* pointer, Site at) {
    return status(ask(at, "free", {{"pointer", number(pointer)}}));
}

aclError aclrtMallocHost(void** pointer, size_t size, Site at) {
    void* memory = pointer && size ? malloc(size) : nullptr;
    return hand_out(pointer, ask(at, "malloc_host", {{"pointer", number(memory)}, {"size", size}}));
}
aclError aclrtFreeHost(void* pointer, Site at) {
    const Int sound = ask(at, "free_host", {{"pointer", number(pointer)}});
    if (sound) free(pointer);
    return status(sound);
}

aclError aclrtMemcpy(
    void* dst, size_t capacity, const void* src, size_t count, aclrtMemcpyKind kind, Site at) {
    return copy(at, dst, capacity, src, count, kind, false, nullptr);
}
aclError aclrtMemcpyAsync(
    void* dst, size_t capacity, const void* src, size_t count, aclrtMemcpyKind kind,
    aclrtStream stream, Site at) {
    return copy(at, dst, capacity, src, count, kind, true, stream);
}
aclError aclrtMemset(void* dst, size_t capacity, int32_t value, size_t count, Site at) {
    return fill(at, dst, capacity, value, count, false, nullptr);
}
aclError aclrtMemsetAsync(
    void* dst, size_t capacity, int32_t value, size_t count, aclrtStream stream, Site at) {
    return fill(at, dst, capacity, value, count, true, stream);
}
