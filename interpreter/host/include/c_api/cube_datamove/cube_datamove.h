#pragma once

#include "copy_out.h"
#include "loads_to_l0.h"
#include "loads_to_l1.h"
