#pragma once

#include "../../asc_host/copy_out.h"
#include "../../asc_host/img2col.h"
#include "../../asc_host/loads_to_l0.h"
#include "../../asc_host/loads_to_l1.h"
