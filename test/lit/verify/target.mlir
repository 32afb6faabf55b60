// RUN: ascend-opt %s -p ascend-verify-target --split-input-file --verify-diagnostics

builtin.module attributes {ascend.soc = "950PR_9599"} {
}
// -----
// expected-error @below {{'Ascend910B1' is not an Ascend 950 part}}
// expected-fix @below {{name a part of the 950}}
builtin.module attributes {ascend.soc = "Ascend910B1"} {
}
// -----
// expected-error @below {{'950PR_9598' is not}}
// expected-fix @below {{did you mean '950PR_95}}
builtin.module attributes {ascend.soc = "950PR_9598"} {
}
// -----
// expected-error @below {{is not an Ascend 950 part}}
builtin.module attributes {ascend.soc = 950} {
}
