// What a program sees of the C API.
//
// `asc_host::api` holds what every CANN release from 9.1.0 has, and `asc_host::newer` the rest.
// Portable mode hides the second, and portable.py gives the older spelling of each name in it.
// Both see the short type names of `asc_host`, without leaking them into the program.
#pragma once

namespace asc_host {
namespace api {}
namespace newer {}
using namespace newer;
}  // namespace asc_host

using namespace asc_host::api;

#ifdef ASC_HOST_PORTABLE
namespace asc_host { inline constexpr bool PORTABLE = true; }
#else
namespace asc_host { inline constexpr bool PORTABLE = false; }
using namespace asc_host::newer;
#endif

// Marks a form that CANN 9.1.0 lacks. compile_errors.py reads the message.
#ifdef ASC_HOST_PORTABLE
#define ASC_HOST_NEWER(what, fix) __attribute__((unavailable(what "; " fix)))
#else
#define ASC_HOST_NEWER(what, fix)
#endif

// Stands in for a hidden overload, so that the compiler's error names the call.
#define ASC_HOST_NEWER_OVERLOAD(call, count) \
    template <class... T, If<PORTABLE && sizeof...(T) == count> = 0> void call(T...) = delete

// The releases have these `_sync` twins for one form of their call only. A twin's macro passes
// its arguments to this declaration, in a branch that never runs.
#define ASC_HOST_TWIN_OF_ONE_FORM(twin, count) \
    template <class... T, If<!PORTABLE || sizeof...(T) == count> = 0> void twin(T...) {}
#define ASC_HOST_CHECK_FORM(call, ...) (false ? call##_sync(__VA_ARGS__) : call(__VA_ARGS__))
