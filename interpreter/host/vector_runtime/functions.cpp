// Runs vector functions when the machine asks for them; vector_functions.py is the other end.
//
// A function cannot run when it is called: its input may come from a core whose code has not
// run yet. So its body is kept, and the machine calls back when PIPE_V reaches it.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "arithmetic.h"
#include "findings.h"
#include "memory.h"
#include "rearrange.h"

namespace asc_host::vf {
namespace {

struct Function {
    Call call;
    Core caller;
    void* body;
    void (*run)(void*);
};

std::vector<Function> functions;
Int steps_so_far = 0;

void share_ub(Site at) {
    const char* const folder = getenv("TMPDIR");
    static std::string path = std::string(folder && *folder ? folder : "/tmp") + "/ub-XXXXXX";
    const int file = mkstemp(path.data());
    void* mapped = MAP_FAILED;
    if (file >= 0) {
        ub.capacity = ask(at, "share_ub", {{"path", path.c_str()}});
        unlink(path.c_str());
        const size_t size = sizeof(Shared::Header) + 2 * ub.capacity;
        mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    }
    if (mapped == MAP_FAILED) perror("cannot make a temporary file for UB"), _exit(1);
    ub.header = static_cast<Shared::Header*>(mapped);
    ub.bytes = reinterpret_cast<uint8_t*>(ub.header + 1);
    ub.marks = ub.bytes + ub.capacity;
}

void run(Function function) {
    const Core interrupted = std::exchange(core, function.caller);
    Run state{steps_so_far};
    running = &state;
    function.run(function.body);
    running = nullptr;
    send_findings(function.call, state);
    steps_so_far += state.trace.steps.size();
    core = interrupted;
}

// Before it answers a request, the machine may ask for any number of functions to be run.
Int run_until_answered(Int answer) {
    constexpr Int RUN = Int{1} << 62;
    for (; answer >= RUN; answer = ask(Site(), "function_ended")) run(functions[answer - RUN]);
    return answer;
}

Int finish_core(Int answer) {
    const Int next = run_until_answered(answer);
    if (next < 0) functions.clear(), known_marks.clear(), known_arrays.clear();
    return next;
}

}  // namespace

void submit(Call call, void* body, void (*run)(void*)) {
    if (running) {
        issue(call.at, "nested_function", {{"name", call.name}});
        return run(body);
    }
    if (!ub.header) share_ub(call.at);
    run_deferred_work = finish_core;
    functions.push_back({call, core, body, run});
    run_until_answered(
        ask(call.at, "vector_function", {{"name", call.name}, {"index", functions.size() - 1}}));
}

}  // namespace asc_host::vf
