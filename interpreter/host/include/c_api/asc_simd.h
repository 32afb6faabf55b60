// The C API of the Ascend 950's cube path, for running on the model.
//
// The signatures follow the vendor's reference and are deliberately not generated from
// dialect/instructions: values are handed over by name, so a swapped pair in either place shows.
#pragma once

#include "../asc_host/builtins.h"
#include "atomic/atomic.h"
#include "cube_compute/cube_compute.h"
#include "cube_datamove/cube_datamove.h"
#include "misc/misc.h"
#include "sync/sync.h"
#include "sys_var/sys_var.h"
#include "vector_datamove/vector_datamove.h"
