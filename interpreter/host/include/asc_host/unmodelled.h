// What a program may mention though the model lacks it. It is an error only once it is reached.
#pragma once

#include "channel.h"

namespace asc_host {

struct NoResult {
    operator Int() const { return 0; }
    template <class T, std::enable_if_t<std::is_class_v<T>, int> = 0>
    operator T() const { return T(); }
};

// rewrite.py puts one in place of the name of each call in unmodelled.py.
struct Unmodelled {
    const char* what;
    Site at;
    explicit Unmodelled(const char* what, Site at = Site()) : what(what), at(at) {}

    template <class... T>
    NoResult operator()(T&&...) const { return ask(at, "unmodelled", {{"what", what}}), NoResult(); }
};

// Any first argument. It brings the caller's place to an overload that ends in a pack.
struct Located {
    Site at;
    template <class T> Located(const T&, Site at = Site()) : at(at) {}
};

}  // namespace asc_host
