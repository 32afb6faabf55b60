// RUN: %diagnose -p ascend-verify-target

builtin.module attributes {ascend.soc = "950PR_9599"} {
}
// -----
// expected-error {{'Ascend910B1' is not an Ascend 950 part}}
// expected-fix {{only the 950}}
builtin.module attributes {ascend.soc = "Ascend910B1"} {
}
// -----
// expected-error {{'950PR_9598' is not}}
// expected-fix {{did you mean '950PR_95}}
builtin.module attributes {ascend.soc = "950PR_9598"} {
}
// -----
// expected-error {{is not an Ascend 950 part}}
builtin.module attributes {ascend.soc = 950} {
}
